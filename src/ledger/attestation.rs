//! A receipt as an in-toto Statement v1 in a DSSE envelope.

use std::collections::BTreeSet;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::entry::drop_step_output;
use super::keys::{PublicKey, SigningKey};
use crate::evidence::{BuildOutput, BuildResult, OrFail, Reason, Receipt, Result};

const PAYLOAD_TYPE: &str = "application/vnd.in-toto+json";
const STATEMENT_TYPE: &str = "https://in-toto.io/Statement/v1";
pub const PREDICATE_TYPE: &str = "urn:release-sentinel:receipt:v1";
/// Of each build. Its archive, which is always a subject, covers the rest.
const MAX_FILE_SUBJECTS: usize = 5_000;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope {
    payload_type: String,
    payload: String,
    signatures: Vec<Signature>,
}

#[derive(Serialize, Deserialize)]
struct Signature {
    sig: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Statement {
    #[serde(rename = "_type")]
    kind: String,
    subject: Vec<Artifact>,
    predicate_type: String,
    predicate: Value,
}

#[derive(Serialize, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
struct Artifact {
    name: String,
    digest: Sha256,
}

#[derive(Serialize, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
struct Sha256 {
    sha256: String,
}

impl SigningKey {
    /// Fills `receipt.attestation`, after which the receipt must not change. `builds` are the plan's, in full.
    pub fn sign(&self, receipt: &mut Receipt, builds: &[BuildResult]) -> Result<()> {
        const FAILED: &str = "cannot sign the receipt";
        drop_step_output(receipt);
        let mut predicate = serde_json::to_value(&*receipt).or_fail(Reason::LedgerInvalid, FAILED)?;
        take_attestation(&mut predicate);
        let builds = builds.iter().chain(receipt.plan.iter().flat_map(|plan| &plan.builds));
        let outputs = builds.filter_map(|build| Some((build.step.name.as_str(), build.output.as_ref()?)));
        let statement = Statement {
            kind: STATEMENT_TYPE.into(),
            subject: subjects(&receipt.digest, outputs),
            predicate_type: PREDICATE_TYPE.into(),
            predicate,
        };
        let payload = serde_json::to_vec(&statement).or_fail(Reason::LedgerInvalid, FAILED)?;
        let envelope = Envelope {
            payload_type: PAYLOAD_TYPE.into(),
            signatures: vec![Signature { sig: STANDARD.encode(self.signature(&signed_bytes(&payload))?) }],
            payload: STANDARD.encode(payload),
        };
        receipt.attestation = Some(serde_json::to_value(envelope).or_fail(Reason::LedgerInvalid, FAILED)?);
        Ok(())
    }
}

/// Checks that one of `keys` signed exactly this stored receipt. The error continues a sentence about the entry.
pub(super) fn check(mut receipt: Value, keys: &[PublicKey]) -> Result<(), &'static str> {
    #[derive(Deserialize)]
    struct Named {
        digest: String,
        plan: Option<Builds>,
    }
    #[derive(Deserialize)]
    struct Builds {
        builds: Vec<Build>,
    }
    #[derive(Deserialize)]
    struct Build {
        name: String,
        output: Option<BuildOutput>,
    }
    const MALFORMED: &str = "has an attestation that is not an in-toto statement in a DSSE envelope";

    let envelope = take_attestation(&mut receipt).and_then(|value| serde_json::from_value::<Envelope>(value).ok());
    let envelope = envelope.filter(|envelope| envelope.payload_type == PAYLOAD_TYPE).ok_or(MALFORMED)?;
    let payload = STANDARD.decode(&envelope.payload).or(Err(MALFORMED))?;
    let message = signed_bytes(&payload);
    let mut signatures = envelope.signatures.iter().filter_map(|signature| STANDARD.decode(&signature.sig).ok());
    if !signatures.any(|signature| keys.iter().any(|key| key.made(&signature, &message))) {
        return Err("has a signature that no given key made");
    }
    let statement: Statement = serde_json::from_slice(&payload).or(Err(MALFORMED))?;
    if statement.kind != STATEMENT_TYPE || statement.predicate_type != PREDICATE_TYPE || statement.predicate != receipt
    {
        return Err("is not the receipt that was signed");
    }
    let named = Named::deserialize(&receipt).or(Err("has builds that cannot be read"))?;
    let builds = named.plan.iter().flat_map(|plan| &plan.builds);
    let listed = subjects(&named.digest, builds.filter_map(|build| Some((&*build.name, build.output.as_ref()?))));
    let signed = BTreeSet::from_iter(&statement.subject);
    match listed.iter().all(|artifact| signed.contains(artifact)) {
        true => Ok(()),
        false => Err("has a statement whose subjects are not the receipt's plan and built files"),
    }
}

fn take_attestation(receipt: &mut Value) -> Option<Value> {
    receipt.as_object_mut()?.shift_remove("attestation")
}

/// The plan comes first, so there is always one.
fn subjects<'a>(digest: &str, outputs: impl Iterator<Item = (&'a str, &'a BuildOutput)>) -> Vec<Artifact> {
    let artifact = |name: &str, hash: &str| Artifact { name: name.into(), digest: Sha256 { sha256: hash.into() } };
    let mut built = BTreeSet::new();
    for (name, output) in outputs {
        built.insert(artifact(&output.archive.file, &output.archive.sha256));
        built.extend(output.image_id.iter().map(|id| artifact(name, id.trim_start_matches("sha256:"))));
        built.extend(output.files.iter().take(MAX_FILE_SUBJECTS).map(|file| artifact(&file.path, &file.sha256)));
    }
    std::iter::once(artifact("plan.json", digest)).chain(built).collect()
}

/// DSSE's pre-authentication encoding.
fn signed_bytes(payload: &[u8]) -> Vec<u8> {
    [format!("DSSEv1 {} {PAYLOAD_TYPE} {} ", PAYLOAD_TYPE.len(), payload.len()).as_bytes(), payload].concat()
}
