//! An HTTPS proxy with a private CA, as a company puts in front of its GitHub Enterprise Server.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinHandle;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::aws_lc_rs;
use tokio_rustls::rustls::pki_types::PrivatePkcs8KeyDer;

use crate::github::{State, runtime};

pub struct Proxy {
    /// For `HTTPS_PROXY`.
    pub url: String,
    /// The CA's certificate, in PEM.
    pub authority: String,
    task: JoinHandle<()>,
}

impl Proxy {
    /// Makes the stand-in call itself `https://localhost:PORT`. Its ports speak no TLS, so a client that goes round
    /// the proxy fails.
    pub fn in_front_of(github: &mut State) -> Result<Self> {
        let mut ports = Vec::new();
        for url in [&mut github.urls.server, &mut github.urls.storage] {
            let address: SocketAddr = url.trim_start_matches("http://").parse()?;
            *url = format!("https://localhost:{}", address.port());
            ports.push(address.port());
        }
        let (authority, tls) = certificates()?;
        let runtime = runtime()?;
        let listener = runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)))?;
        let url = format!("http://{}", listener.local_addr()?);
        let task = runtime.spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(tunnel(client, tls.clone(), ports.clone()));
            }
        });
        Ok(Self { url, authority, task })
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.task.abort();
    }
}

fn certificates() -> Result<(String, TlsAcceptor)> {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(DnType::CommonName, "A private CA");
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;
    let key = KeyPair::generate()?;
    let certificate = CertificateParams::new(["localhost".to_owned()])?.signed_by(&key, &authority)?;
    let key = PrivatePkcs8KeyDer::from(key.serialize_der());
    let config = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into())
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(vec![certificate.into()], key.into())?;
    Ok((authority.pem(), Arc::new(config).into()))
}

async fn tunnel(client: TcpStream, tls: TlsAcceptor, ports: Vec<u16>) -> Result<()> {
    let (mut client, mut head) = (BufReader::new(client), String::new());
    while !head.ends_with("\r\n\r\n") {
        ensure!(client.read_line(&mut head).await? > 0, "the client left");
    }
    let port = ports.into_iter().find(|port| head.starts_with(&format!("CONNECT localhost:{port} ")));
    let mut server =
        TcpStream::connect((Ipv4Addr::LOCALHOST, port.context("only the stand-in can be reached")?)).await?;
    client.write_all(b"HTTP/1.1 200 Connection established\r\n\r\n").await?;
    tokio::io::copy_bidirectional(&mut tls.accept(client).await?, &mut server).await?;
    Ok(())
}
