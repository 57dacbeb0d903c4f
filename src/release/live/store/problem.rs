//! What can go wrong with the build store, and the words for it.
//!
//! No message quotes the registry or a URL. Either can hold a credential, and these messages go into the ledger.

use std::error::Error;
use std::io;
use std::iter::successors;
use std::time::Duration;

use oci_client::RegistryOperation;
use oci_client::errors::{DigestError, OciDistributionError, OciEnvelope, OciErrorCode};

use crate::evidence::{Failure, Reason};
use crate::support::inert;

/// Why a request to the store did not work.
#[derive(Debug)]
pub(super) enum Problem {
    /// A file on the runner could not be used, for this cause.
    Local(String),
    /// The connection could not be made or was lost, for this cause.
    Unreachable(String),
    /// Nothing was sent or received for this long.
    Stalled(Duration),
    /// The login is wrong, or lacks a permission.
    Refused,
    /// The registry wants the password sent to an address that is not on HTTPS.
    PlainTokenService,
    /// The repository or the blob does not exist.
    Missing,
    /// The blob has another hash than its name says.
    Changed,
    /// The blob is longer than this many bytes.
    TooLong(u64),
    /// The registry answered with this HTTP status.
    Status(u16),
    /// The answer does not follow the OCI distribution specification.
    Unintelligible,
}

impl Problem {
    /// Tells whether the same request could work a moment later.
    pub(super) fn may_pass(&self) -> bool {
        matches!(self, Self::Unreachable(_) | Self::Status(408 | 429 | 500..))
    }

    /// Tells whether an upload's size could be the cause. A proxy with a limit may just close the connection.
    pub(super) fn may_be_a_size_limit(&self) -> bool {
        matches!(self, Self::Unreachable(_) | Self::Status(_))
    }

    /// Returns a failure that names the store at `host/path`, the cause and the fix.
    pub(super) fn explain(&self, host: &str, path: &str, operation: RegistryOperation) -> Failure {
        let (action, permission) = match operation {
            RegistryOperation::Push => ("write to", "packages: write"),
            RegistryOperation::Pull => ("read from", "packages: read"),
        };
        let find_out = "Find out who changed it there, and delete that version.";
        let cause_and_fix = match self {
            Self::Local(cause) => format!("{cause}. Check the runner's disk."),
            Self::Unreachable(cause) => {
                format!("the registry cannot be reached ({cause}). Check `store`, and that the registry is up.")
            }
            Self::Stalled(silence) => {
                format!("the registry was silent for {} seconds. Check that it is up.", silence.as_secs())
            }
            Self::Refused if host == "ghcr.io" => format!(
                "the registry refused the job's login. Give the job `{permission}`, and this repository access in the \
                 package's settings."
            ),
            Self::Refused => {
                format!(
                    "the registry refused the job's login. Give `{host}` one under `registries` that may {action} it."
                )
            }
            Self::PlainTokenService => {
                "the registry asks for the password at an address that is not on HTTPS, so it was not sent. Give the \
                 registry's token service an `https` address."
                    .to_owned()
            }
            Self::Missing if operation == RegistryOperation::Push => {
                "the registry has no such repository. Create it, or correct `store`.".to_owned()
            }
            Self::Missing => "it does not hold the file. Check whether that release was pruned.".to_owned(),
            Self::Changed => format!("its copy does not hash to what was approved. {find_out}"),
            Self::TooLong(bytes) => format!("its copy is longer than the {bytes} bytes expected. {find_out}"),
            Self::Status(status) => format!("the registry answered {status}. Check its log, quota and size limits."),
            Self::Unintelligible => "the answer is not an OCI registry's. Check `store`.".to_owned(),
        };
        let reason = if matches!(self, Self::Local(_)) { Reason::IoFailed } else { Reason::EarlierBuildUnavailable };
        reason.because(format!("Cannot {action} the build store {host}/{path}: {cause_and_fix}"))
    }

    fn of_status(status: u16) -> Self {
        match status {
            401 | 403 => Self::Refused,
            404 => Self::Missing,
            _ => Self::Status(status),
        }
    }

    /// Reads the errors that a registry lists with a 4xx status, which the client does not pass on.
    fn of_envelope(envelope: &OciEnvelope) -> Self {
        match envelope.errors.first().map(|error| &error.code) {
            Some(OciErrorCode::Unauthorized | OciErrorCode::Denied) => Self::Refused,
            Some(OciErrorCode::BlobUnknown | OciErrorCode::NameUnknown | OciErrorCode::NotFound) => Self::Missing,
            Some(OciErrorCode::Toomanyrequests) => Self::Status(429),
            _ => Self::Unintelligible,
        }
    }
}

impl From<OciDistributionError> for Problem {
    fn from(error: OciDistributionError) -> Self {
        match error {
            OciDistributionError::RequestError(error) => error.into(),
            OciDistributionError::IoError(error) => Self::Local(format!("cannot read a built file: {error}")),
            OciDistributionError::AuthenticationFailure(_) | OciDistributionError::UnauthorizedError { .. } => {
                Self::Refused
            }
            OciDistributionError::ServerError { code, .. } => Self::of_status(code),
            OciDistributionError::RegistryError { envelope, .. } => Self::of_envelope(&envelope),
            _ => Self::Unintelligible,
        }
    }
}

impl From<reqwest::Error> for Problem {
    fn from(error: reqwest::Error) -> Self {
        if let Some(status) = error.status() {
            return Self::of_status(status.as_u16());
        }
        let error = error.without_url();
        let causes = successors(Some(&error as &dyn Error), |&cause| cause.source());
        match causes.last() {
            // Only the stream that reads a file for an upload gives the HTTP client an error of this type.
            Some(root) if root.is::<OciDistributionError>() => Self::Local(format!("cannot read a built file: {root}")),
            root => Self::Unreachable(inert(&root.map(ToString::to_string).unwrap_or_default())),
        }
    }
}

/// A download's stream wraps both a lost connection and a wrong hash in an I/O error.
impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Self {
        if error.get_ref().is_some_and(|cause| cause.is::<DigestError>()) {
            return Self::Changed;
        }
        error.downcast::<reqwest::Error>().map_or(Self::Unintelligible, Self::from)
    }
}
