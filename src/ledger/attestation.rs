//! A receipt as an in-toto Statement v1 in a DSSE envelope.

use std::collections::BTreeSet;
use std::iter::once;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::entry::drop_step_output;
use super::keys::{PublicKey, SigningKey};
use crate::evidence::{BuildOutput, BuildResult, BuiltFile, FileAllowance, OrFail, Reason, Receipt, Result};

const PAYLOAD_TYPE: &str = "application/vnd.in-toto+json";
const STATEMENT_TYPE: &str = "https://in-toto.io/Statement/v1";
const PLAN: &str = "plan.json";
pub const PREDICATE_TYPE: &str = "urn:release-sentinel:receipt:v1";
/// A statement names this many built files, beside those that its receipt lists. The archives cover the rest.
const FILE_SUBJECTS: FileAllowance = FileAllowance::new(5_000, 1 << 20);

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

impl Artifact {
    fn new(name: &str, sha256: &str) -> Self {
        Self { name: name.into(), digest: Sha256 { sha256: sha256.into() } }
    }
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
        let mut built = BTreeSet::new();
        let mut allowance = FILE_SUBJECTS;
        for (name, output) in outputs(builds) {
            built.extend(subjects_of(name, output, allowance.take(&output.files)));
        }
        for (name, output) in receipt.plan.iter().flat_map(|plan| outputs(&plan.builds)) {
            built.extend(subjects_of(name, output, &output.files));
        }
        for image in receipt.deployment.iter().flat_map(|deployment| &deployment.pushed) {
            built.extend(image.split_once("@sha256:").map(|(repository, sha256)| Artifact::new(repository, sha256)));
        }
        let statement = Statement {
            kind: STATEMENT_TYPE.into(),
            subject: once(Artifact::new(PLAN, &receipt.digest)).chain(built).collect(),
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
    let mut listed = vec![Artifact::new(PLAN, &named.digest)];
    for build in named.plan.iter().flat_map(|plan| &plan.builds) {
        if let Some(output) = &build.output {
            listed.extend(subjects_of(&build.name, output, &output.files));
        }
    }
    let signed = BTreeSet::from_iter(&statement.subject);
    if !listed.iter().all(|artifact| signed.contains(artifact)) {
        return Err("has a statement whose subjects are not the receipt's plan and built files");
    }
    Ok(())
}

fn take_attestation(receipt: &mut Value) -> Option<Value> {
    receipt.as_object_mut()?.shift_remove("attestation")
}

/// Returns the name and the output of each build that has one.
fn outputs(builds: &[BuildResult]) -> impl Iterator<Item = (&str, &BuildOutput)> {
    builds.iter().filter_map(|build| Some((build.step.name.as_str(), build.output.as_ref()?)))
}

/// Returns the subjects for one build: its archive, its image, and these of its files.
fn subjects_of(name: &str, output: &BuildOutput, files: &[BuiltFile]) -> Vec<Artifact> {
    let mut subjects = vec![Artifact::new(&output.archive.file, &output.archive.sha256)];
    subjects.extend(output.image_id.iter().map(|id| Artifact::new(name, id.trim_start_matches("sha256:"))));
    subjects.extend(files.iter().map(|file| Artifact::new(&file.path, &file.sha256)));
    subjects
}

/// DSSE's pre-authentication encoding.
fn signed_bytes(payload: &[u8]) -> Vec<u8> {
    [format!("DSSEv1 {} {PAYLOAD_TYPE} {} ", PAYLOAD_TYPE.len(), payload.len()).as_bytes(), payload].concat()
}
