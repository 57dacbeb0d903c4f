//! The keys that sign receipts and check them: ECDSA P-256 and Ed25519, in PEM.

use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{
    ECDSA_P256_SHA256_ASN1, ECDSA_P256_SHA256_ASN1_SIGNING, ED25519, EcdsaKeyPair, Ed25519KeyPair, ParsedPublicKey,
};

use crate::evidence::{OrFail, Reason, Result};

const MAKE_ONE: &str = "`openssl genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256` makes one";

/// A private key that signs receipts.
pub struct SigningKey(Pair);

enum Pair {
    P256(EcdsaKeyPair),
    Ed25519(Ed25519KeyPair),
}

impl SigningKey {
    /// Reads PKCS#8 or SEC1. No error repeats any of the text, which is a secret.
    pub fn from_pem(text: &str) -> Result<Self> {
        let unusable = |why: &str| Reason::SecretMissing.because(format!("the signing key {why}"));
        let blocks = pem::parse_many(text).unwrap_or_default();
        // `openssl ecparam -genkey` puts a block of parameters first.
        let Some(block) = blocks.iter().find(|block| block.tag().ends_with("PRIVATE KEY")) else {
            return Err(unusable(&format!("is not a private key in PEM form; {MAKE_ONE}")));
        };
        if block.tag().contains("ENCRYPTED") || block.headers().get("DEK-Info").is_some() {
            return Err(unusable(&format!(
                "is encrypted, and a job has no passphrase; store an unencrypted key in the secret ({MAKE_ONE})"
            )));
        }
        EcdsaKeyPair::from_private_key_der(&ECDSA_P256_SHA256_ASN1_SIGNING, block.contents())
            .map(Pair::P256)
            .or_else(|_| Ed25519KeyPair::from_pkcs8(block.contents()).map(Pair::Ed25519))
            .map(Self)
            .map_err(|_| unusable(&format!("is neither ECDSA P-256 nor Ed25519, in PKCS#8 or SEC1; {MAKE_ONE}")))
    }

    /// The public half, as `ledger verify --key` and cosign read it.
    #[cfg(test)]
    pub fn public_pem(&self) -> Result<String> {
        use aws_lc_rs::encoding::AsDer;
        use aws_lc_rs::signature::KeyPair;

        let der = match &self.0 {
            Pair::P256(pair) => pair.public_key().as_der(),
            Pair::Ed25519(pair) => pair.public_key().as_der(),
        };
        let der = der.or_fail(Reason::SecretMissing, "the signing key has no public half")?;
        Ok(pem::encode(&pem::Pem::new("PUBLIC KEY", der.as_ref())))
    }

    pub(super) fn signature(&self, message: &[u8]) -> Result<Vec<u8>> {
        let signed = match &self.0 {
            Pair::P256(pair) => pair.sign(&SystemRandom::new(), message),
            Pair::Ed25519(pair) => pair.try_sign(message),
        };
        Ok(signed.or_fail(Reason::SecretMissing, "the signing key cannot sign")?.as_ref().to_vec())
    }
}

/// A public key that checks signed receipts.
pub struct PublicKey(ParsedPublicKey);

impl PublicKey {
    pub fn from_pem(text: &str) -> Result<Self> {
        let block = pem::parse(text).ok().filter(|block| block.tag() == "PUBLIC KEY");
        let key = block.and_then(|block| {
            let p256 = ParsedPublicKey::new(&ECDSA_P256_SHA256_ASN1, block.contents());
            p256.or_else(|_| ParsedPublicKey::new(&ED25519, block.contents())).ok()
        });
        key.map(Self).ok_or_else(|| {
            Reason::UsageInvalid.because(
                "it is not an ECDSA P-256 or Ed25519 public key in PEM form; `openssl pkey -in KEY -pubout` prints one",
            )
        })
    }

    pub(super) fn made(&self, signature: &[u8], message: &[u8]) -> bool {
        self.0.verify_sig(message, signature).is_ok()
    }
}
