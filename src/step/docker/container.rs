//! A container whose first process is the supervisor. It ends, and is removed, when our attachment to it closes.

use std::io;

use bollard::Docker;
use bollard::container::LogOutput;
use bollard::models::{
    ContainerCreateBody, EndpointSettings, HealthConfig, HostConfig, HostConfigLogConfig, Mount, MountType,
    MountVolumeOptions, NetworkConnectRequest, NetworkDisconnectRequest, NetworkingConfig,
};
use bollard::query_parameters::{AttachContainerOptions, CreateContainerOptions};
use futures::StreamExt;
use tokio_util::io::StreamReader;

use super::{Engine, Image, refused};
use crate::config::Step;
use crate::evidence::{Isolation, Reason, Result};
use crate::step::engines;
use crate::step::exit::EarlyEnd;
use crate::step::folders::ROOT;
use crate::step::supervisor::SupervisorClient;
use crate::step::variables::Variables;

/// The folder for credentials files. It is in the container's own layer, so that it is removed with the step.
pub(in crate::step) const CREDENTIALS: &str = "/.sentinel-credentials";
const DEFAULT_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
const BRIDGE: &str = "bridge";

/// The capabilities that package managers, and servers that drop to their own user, cannot do without. The
/// official redis image needs `SETPCAP` to give up the others, and postgres `FSETID` for the mode of its socket's folder.
const CAPABILITIES: [&str; 9] =
    ["CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "NET_BIND_SERVICE", "SETGID", "SETPCAP", "SETUID"];
const DEFAULT_MAX_PROCESSES: u64 = 4096;
/// The supervisor's threads count against the limit too.
const SUPERVISOR_THREADS: u64 = 5;

/// The running container of one step.
pub(in crate::step) struct Container {
    docker: Docker,
    id: String,
    image: Image,
    /// Whether it is on the engine's default network.
    bridged: bool,
}

/// The settings in which one container differs from another.
#[derive(Default)]
pub(super) struct ContainerSpec<'a> {
    pub(super) network: &'a str,
    /// Its name on that network.
    pub(super) alias: Option<&'a str>,
    pub(super) files: Option<Mount>,
    pub(super) memory_mb: Option<u64>,
    pub(super) max_processes: Option<u64>,
}

impl Engine {
    /// Starts the container of a gate or build. `services` is the private network of its services, if it has any.
    pub(in crate::step) async fn open_check(
        &self,
        image: &Image,
        step: &Step,
        services: Option<&str>,
    ) -> Result<(Container, SupervisorClient), EarlyEnd> {
        let bridged = step.ever_has_network();
        let network = if bridged { BRIDGE } else { services.unwrap_or("none") };
        let (container, supervisor) = self.open(image, step, network, None).await?;
        if bridged && let Some(services) = services {
            let request = NetworkConnectRequest { container: container.id.clone(), endpoint_config: None };
            let joined = self.docker.connect_network(services, request).await;
            joined.map_err(refused(Reason::GateCouldNotStart, "it cannot join its services' network"))?;
        }
        Ok((container, supervisor))
    }

    /// Starts the container of a deploy step or probe. With the network it reaches what the runner does, tunnels and
    /// loopback included.
    pub(in crate::step) async fn open_deploy(
        &self,
        image: &Image,
        step: &Step,
        volume: &str,
    ) -> Result<(Container, SupervisorClient), EarlyEnd> {
        let isolated = if step.setup.is_empty() { "none" } else { BRIDGE };
        self.open(image, step, if step.network { "host" } else { isolated }, Some(volume)).await
    }

    async fn open(
        &self,
        image: &Image,
        step: &Step,
        network: &str,
        volume: Option<&str>,
    ) -> Result<(Container, SupervisorClient), EarlyEnd> {
        // A volume is faster than the container's own layers, and can be shared by a deploy's steps.
        let files = Some(self.volume(volume, ROOT));
        let spec =
            ContainerSpec { network, alias: None, files, memory_mb: step.memory_mb, max_processes: step.max_processes };
        let (id, supervisor) = self.launch(image, spec).await?;
        let container = Container { docker: self.docker.clone(), id, image: image.clone(), bridged: network == BRIDGE };
        Ok((container, supervisor))
    }

    /// Lists what a container enforces for this step.
    pub(in crate::step) fn isolation(&self, step: &Step) -> Isolation {
        let mut enforced: Vec<String> =
            ["environment", "privileges", "files", "processes", "signals"].map(String::from).into();
        if !step.network {
            enforced.push("network".into());
        }
        let mut not_enforced = Vec::new();
        if engines::has_port_open_to(step) {
            not_enforced.push("docker_socket".into());
        } else {
            enforced.push("docker_socket".into());
        }
        for (name, supported) in [("memory", self.info.memory_limit), ("process_count", self.info.pids_limit)] {
            if supported == Some(true) {
                enforced.push(name.into());
            } else {
                not_enforced.push(name.into());
            }
        }
        Isolation { container: true, enforced, not_enforced }
    }

    /// Returns a container's memory limit in bytes. By default a quarter of the machine's memory is left for us and the
    /// runner.
    pub(super) fn memory_limit(&self, memory_mb: Option<u64>) -> Option<i64> {
        let asked = memory_mb.map(|megabytes| i64::try_from(megabytes).unwrap_or(i64::MAX).saturating_mul(1 << 20));
        asked.or(self.info.mem_total.map(|total| total / 4 * 3))
    }

    /// Starts a container, and returns its id and the connection to its supervisor.
    pub(super) async fn launch(
        &self,
        image: &Image,
        spec: ContainerSpec<'_>,
    ) -> Result<(String, SupervisorClient), EarlyEnd> {
        let toolkit = self.toolkit(image).await?;
        let memory = self.memory_limit(spec.memory_mb);
        let processes = spec.max_processes.unwrap_or(DEFAULT_MAX_PROCESSES).saturating_add(SUPERVISOR_THREADS);
        let endpoint = |alias: &str| EndpointSettings { aliases: Some(vec![alias.into()]), ..Default::default() };
        let body = ContainerCreateBody {
            image: Some(image.id.clone()),
            entrypoint: Some(toolkit.entrypoint.clone()),
            env: Some(toolkit.env.clone()),
            user: Some("0:0".into()),
            labels: self.labels(),
            healthcheck: Some(HealthConfig { test: Some(vec!["NONE".into()]), ..Default::default() }),
            attach_stdin: Some(true),
            open_stdin: Some(true),
            stdin_once: Some(true),
            networking_config: spec.alias.map(|alias| NetworkingConfig {
                endpoints_config: Some([(spec.network.into(), endpoint(alias))].into()),
            }),
            host_config: Some(HostConfig {
                auto_remove: Some(true),
                init: Some(false),
                network_mode: Some(spec.network.into()),
                mounts: Some([toolkit.mount.clone()].into_iter().chain(spec.files).collect()),
                cap_drop: Some(vec!["ALL".into()]),
                cap_add: Some(CAPABILITIES.map(String::from).into()),
                security_opt: Some(vec!["no-new-privileges".into()]),
                memory,
                memory_swap: memory,
                // Docker's own 64 MiB crash a browser. Shared memory costs nothing until it is used, and counts as memory.
                shm_size: memory,
                pids_limit: Some(processes.try_into().unwrap_or(i64::MAX)),
                // The engine would otherwise keep all of the output, unmasked.
                log_config: Some(HostConfigLogConfig { typ: Some("none".into()), config: None }),
                ..Default::default()
            }),
            ..Default::default()
        };
        let id = self.create(body).await?;
        let cannot_start = || refused(Reason::GateCouldNotStart, "its container cannot be started");
        let streams =
            AttachContainerOptions { stream: true, stdin: true, stdout: true, stderr: true, ..Default::default() };
        let attached = self.docker.attach_container(&id, Some(streams)).await.map_err(cannot_start())?;
        self.docker.start_container(&id, None).await.map_err(cannot_start())?;
        let frames = attached.output.map(|output| match output.map_err(io::Error::other)? {
            // Only the loader, or a panic, writes there.
            LogOutput::StdErr { message } => Err(io::Error::other(String::from_utf8_lossy(&message).trim().to_owned())),
            output => Ok(output.into_bytes()),
        });
        Ok((id, SupervisorClient::new(attached.input, Box::pin(StreamReader::new(frames)))))
    }

    pub(super) async fn create(&self, body: ContainerCreateBody) -> Result<String> {
        let options = CreateContainerOptions { name: Some(self.new_name()), ..Default::default() };
        let created = self.docker.create_container(Some(options), body).await;
        Ok(created.map_err(refused(Reason::GateCouldNotStart, "its container cannot be created"))?.id)
    }

    /// Describes a volume, which the engine makes on first use. One without a name is removed with its container.
    pub(super) fn volume(&self, name: Option<&str>, target: &str) -> Mount {
        Mount {
            typ: Some(MountType::VOLUME),
            source: name.map(String::from),
            target: Some(target.into()),
            volume_options: Some(MountVolumeOptions {
                no_copy: Some(true),
                labels: self.labels(),
                ..Default::default()
            }),
            ..Default::default()
        }
    }
}

impl Container {
    pub(in crate::step) fn image(&self) -> &Image {
        &self.image
    }

    /// Disconnects the container from everything but loopback and its services.
    pub(in crate::step) async fn cut_network(&mut self) -> Result<()> {
        if std::mem::take(&mut self.bridged) {
            let request = NetworkDisconnectRequest { container: self.id.clone(), force: Some(true) };
            let cut = self.docker.disconnect_network(BRIDGE, request).await;
            cut.map_err(refused(
                Reason::GateCouldNotStart,
                "its container cannot be disconnected from the network after `setup`",
            ))?;
        }
        Ok(())
    }
}

impl Image {
    /// Returns the image's `USER`, which is empty for root.
    pub(in crate::step) fn user(&self) -> String {
        self.config.user.clone().unwrap_or_default()
    }

    /// Returns the image's `ENV`, with a default `PATH`.
    pub(in crate::step) fn env(&self) -> Variables {
        let own = self.config.env.iter().flatten().filter_map(|pair| pair.split_once('='));
        [("PATH", DEFAULT_PATH)].into_iter().chain(own).map(|(name, value)| (name.into(), value.into())).collect()
    }
}
