//! A gate's services, on a network that leads nowhere else.

use std::collections::BTreeMap;
use std::time::Duration;

use bollard::exec::{CreateExecOptions, StartExecResults};
use bollard::models::NetworkCreateRequest;
use futures::StreamExt;
use futures::future::try_join_all;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout_at};

use super::container::ContainerSpec;
use super::{Engine, Image, refused};
use crate::config::Service;
use crate::evidence::{Reason, Result};
use crate::step::execution::OVERHEAD;
use crate::step::exit::EarlyEnd;
use crate::step::output::Transcript;
use crate::step::supervisor::SupervisorClient;
use crate::step::supervisor::protocol::{Confinement, Invocation, Leftovers};
use crate::step::variables::Variables;

/// A service gets this long to be ready, or the gate's own timeout if that is shorter.
const READY_WAIT: Duration = Duration::from_secs(300);
const READY_PAUSE: Duration = Duration::from_millis(200);

/// The running services of one gate, and their network.
#[derive(Default)]
pub(in crate::step) struct Services {
    network: Option<(bollard::Docker, String)>,
    /// One task for each service. It holds the connection to the service's supervisor, so ending the task ends the
    /// service.
    running: JoinSet<()>,
}

impl Services {
    pub(in crate::step) fn network(&self) -> Option<&str> {
        self.network.as_ref().map(|(_, name)| name.as_str())
    }

    /// Starts the services, and returns once every one is ready.
    pub(in crate::step) async fn start(
        &mut self,
        engine: &Engine,
        services: &BTreeMap<String, Service>,
        timeout_seconds: u64,
        transcript: &mut Transcript,
    ) -> Result<(), EarlyEnd> {
        if services.is_empty() {
            return Ok(());
        }
        let (_, network) = self.network.insert((engine.docker.clone(), engine.new_name()));
        let request = NetworkCreateRequest {
            name: network.clone(),
            internal: Some(true),
            // An internal network still reaches the host at the bridge's own address, unless the bridge has none.
            options: Some([("com.docker.network.bridge.inhibit_ipv4".into(), "true".into())].into()),
            labels: engine.labels(),
            ..Default::default()
        };
        let created = engine.docker.create_network(request).await;
        created.map_err(refused(Reason::GateCouldNotStart, "its services' network cannot be created"))?;
        let allowed = Duration::from_secs(timeout_seconds);
        let starts =
            services.iter().map(|(name, service)| StartedService::new(engine, network, name, service, allowed));
        let started = try_join_all(starts.collect::<Vec<_>>()).await?;
        let wait = allowed.min(READY_WAIT);
        let deadline = Instant::now() + wait;
        for StartedService { name, mut supervisor, readiness } in started {
            transcript.note(&format!("Waiting for the service {name}"));
            let problem = tokio::select! {
                ready = timeout_at(deadline, readiness.until_ready(engine)) => match ready {
                    Ok(ready) => ready.map(|()| None)?,
                    Err(_) => Some(format!("was not ready within {} s", wait.as_secs())),
                },
                ended = supervisor.follow(transcript) => Some(match ended {
                    Ok(Err(why)) => format!("cannot start: {why}"),
                    _ => "ended before it was ready".into(),
                }),
            };
            if let Some(problem) = problem {
                return Err(EarlyEnd::CouldNotStart(format!("its service `{name}` {problem}; see the gate's log")));
            }
            self.running.spawn(supervisor.ignore());
        }
        Ok(())
    }

    /// Ends the services and removes their network in the background. That cannot wait for the end of the job, since an
    /// engine has addresses for only about thirty networks.
    pub(in crate::step) fn stop(self) {
        let Some((docker, network)) = self.network else { return };
        tokio::spawn(timeout_at(Instant::now() + READY_WAIT, async move {
            while docker.remove_network(&network).await.is_err() {
                sleep(5 * READY_PAUSE).await;
            }
        }));
    }
}

/// A service that runs, but may not be ready yet.
struct StartedService<'a> {
    name: &'a str,
    supervisor: SupervisorClient,
    readiness: ReadinessCheck<'a>,
}

impl<'a> StartedService<'a> {
    async fn new(
        engine: &Engine,
        network: &str,
        name: &'a str,
        service: &'a Service,
        allowed: Duration,
    ) -> Result<Self, EarlyEnd> {
        let image = engine.image(&service.image).await?;
        let (container, mut supervisor) =
            engine.launch(&image, ContainerSpec { network, alias: Some(name), ..Default::default() }).await?;
        let mut env = image.env();
        env.insert("HOSTNAME".into(), crate::evidence::short(&container).into());
        env.extend(service.env.clone());
        let arguments = service.args.as_deref().or(image.config.cmd.as_deref()).unwrap_or_default();
        let command = Invocation {
            argv: image.config.entrypoint.iter().flatten().chain(arguments).cloned().collect(),
            env: env.clone(),
            folder: std::path::Path::new("/").join(image.config.working_dir.as_deref().unwrap_or_default()),
            confinement: Confinement::User(image.user()),
            offline: false,
            time_left: allowed + OVERHEAD,
            leftovers: Leftovers::Kill,
            split_streams: false,
        };
        supervisor.start(command).await?;
        Ok(Self {
            name,
            supervisor,
            readiness: ReadinessCheck { container, image, env, argv: service.ready.as_deref() },
        })
    }
}

/// A service's `ready` command, and the container to run it in.
struct ReadinessCheck<'a> {
    container: String,
    image: Image,
    env: Variables,
    argv: Option<&'a [String]>,
}

impl ReadinessCheck<'_> {
    async fn until_ready(&self, engine: &Engine) -> Result<()> {
        let Some(argv) = self.argv else { return Ok(()) };
        // The container sets these two for the supervisor's libraries, which the command must not load.
        let cleared = ["LD_PRELOAD", "LD_LIBRARY_PATH"].into_iter().filter(|name| !self.env.contains_key(*name));
        let env = self.env.iter().map(|(name, value)| format!("{name}={value}"));
        let options = CreateExecOptions {
            cmd: Some(argv.to_vec()),
            env: Some(env.chain(cleared.map(|name| format!("{name}="))).collect()),
            user: Some(self.image.user()),
            attach_stdout: Some(true),
            attach_stderr: Some(true),
            ..Default::default()
        };
        let attempt = async || {
            let exec = engine.docker.create_exec(&self.container, options.clone()).await?.id;
            if let StartExecResults::Attached { output, .. } = engine.docker.start_exec(&exec, None).await? {
                output.count().await;
            }
            engine.docker.inspect_exec(&exec).await
        };
        while attempt()
            .await
            .map_err(refused(Reason::GateCouldNotStart, "a service's `ready` cannot be run"))?
            .exit_code
            != Some(0)
        {
            sleep(READY_PAUSE).await;
        }
        Ok(())
    }
}
