//! What a gate takes from the runner, apart from its files and its image.

use serde_json::json;

use super::host;
use super::runner::Runner;
use crate::config::Step;
use crate::support::sha256_hex;

impl Runner {
    /// Returns a variable of the job for a hash that the ledger keeps. A proxy's address is left out, because its password
    /// could be guessed from that hash, and it does not affect what a step makes.
    pub fn var_to_hash(&self, name: &str) -> Option<String> {
        self.var(name).filter(|_| !name.to_lowercase().ends_with("_proxy"))
    }

    /// Hashes the step's `vars`, the kind of processor and, for a step on the host, what says which programs it finds.
    pub fn contribution_to(&self, step: &Step) -> String {
        let vars = Vec::from_iter(step.vars.iter().map(|name| self.var_to_hash(name)));
        let host = step.image.is_none().then(host::description);
        sha256_hex(json!([vars, std::env::consts::ARCH, host]).to_string())
    }
}
