//! Builds a Dockerfile with BuildKit, and saves the images.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::io;
use std::path::Path;
use std::sync::Arc;

use bollard::query_parameters::ExportImagesOptions;
use futures::StreamExt;
use regex::RegexSet;
use tokio::io::{AsyncWriteExt, BufWriter};

use super::access::{ImageAccess, ImageRefusal};
use super::buildkit::{BuildKit, Order, Progress, Solved, Supplies, report_failure};
use super::context::BuildContext;
use super::images::{ImageReference, is_official_image};
use super::layer_cache::LayerCache;
use super::registry_errors::asks_for_login;
use super::saved::SavedImages;
use super::{Engine, refused};
use crate::evidence::{Failure, Reason, Result};
use crate::step::archive::{MAX_ARCHIVE_GIB, new_tar, replace_tar};
use crate::step::exit::EarlyEnd;
use crate::step::output::Transcript;
use crate::support::{Dockerfile, blocking, locked};

const NO_CACHE: &str = "no-cache";
/// The first Docker Engine that holds every image of a build to a source policy.
const FIRST_WITH_POLICY: u32 = 25;
/// The engine sends an image in small parts, and each write to a file is handed to another thread.
const SAVE_BUFFER_BYTES: usize = 1 << 20;

/// What to build, with every value filled in.
pub(in crate::step) struct BuildRequest<'a> {
    pub(in crate::step) context: BuildContext,
    pub(in crate::step) args: BTreeMap<String, String>,
    pub(in crate::step) target: Option<&'a str>,
    /// Empty for the engine's own platform.
    pub(in crate::step) platforms: &'a [String],
    pub(in crate::step) secrets: BTreeMap<String, Vec<u8>>,
    /// The tar that keeps the layers between runs, if the build has a cache.
    pub(in crate::step) cache: Option<&'a Path>,
    /// The tar whose layers may be used again. Without it, every instruction runs.
    pub(in crate::step) earlier_cache: Option<&'a Path>,
    /// The images that the Dockerfile may read. Without it, any.
    pub(in crate::step) access: Option<&'a ImageAccess>,
}

impl BuildRequest<'_> {
    /// Returns why the Dockerfile may not have the frontend that it asks for, if it may not.
    pub(in crate::step) fn refuse_frontend(&self) -> io::Result<Option<ImageRefusal>> {
        let Some(access) = self.access else { return Ok(None) };
        Ok(access.refuse_frontend(Dockerfile::new(&self.context.dockerfile()?).frontends(&self.args)))
    }
}

/// A build that is under way.
pub(in crate::step) struct Builder<'a> {
    engine: &'a Engine,
    supplies: Arc<Supplies>,
    /// The frontend's options for each platform.
    platforms: Vec<HashMap<String, String>>,
    cache: Option<&'a Path>,
    access: Option<&'a ImageAccess>,
    /// Patterns for the images that `access` allows, and for those that have since been found to need no login.
    readable_images: Option<Vec<String>>,
    built: Vec<BuiltImage>,
}

/// The image for one platform.
struct BuiltImage {
    tag: String,
    progress: Progress,
}

impl Engine {
    /// Gathers what BuildKit will ask for, the cache included.
    pub(in crate::step) async fn builder<'a>(
        &'a self,
        request: BuildRequest<'a>,
        transcript: &mut Transcript,
    ) -> Builder<'a> {
        let unique_name = self.new_name();
        let options = frontend_options(&request, &unique_name);
        let for_platform = |platform: &String| {
            HashMap::from_iter(options.clone().into_iter().chain([("platform".into(), platform.clone())]))
        };
        // The classic image store cannot hold an image for several platforms, so each platform is a build of its own.
        let platforms = match request.platforms {
            [] => vec![options.clone()],
            named => named.iter().map(for_platform).collect(),
        };
        let cache = match request.earlier_cache {
            Some(tar) => open_cache(tar, transcript).await,
            None => None,
        };
        let logins = self.logins().await.clone();
        let (login_hosts, readable_images) = match request.access {
            Some(access) => {
                let open_hosts = self.open_hosts(access).await;
                (Some(&open_hosts | &access.named_hosts()), Some(access.patterns(&open_hosts)))
            }
            None => (None, None),
        };
        let BuildRequest { context, secrets, access, .. } = request;
        let supplies = Arc::new(Supplies::new(unique_name, context, secrets, logins, login_hosts, cache));
        Builder { engine: self, supplies, platforms, cache: request.cache, access, readable_images, built: Vec::new() }
    }

    /// Tells whether BuildKit itself holds a build to the images that it may read.
    fn has_source_policy(&self) -> bool {
        let version = self.info.server_version.as_deref().unwrap_or_default();
        let major = version.split('.').next().and_then(|major| major.parse::<u32>().ok());
        major.is_some_and(|major| major >= FIRST_WITH_POLICY)
    }

    /// Returns an unused tag, which is removed at the end of the job. A label, which other things get, would become
    /// part of the image.
    pub(super) fn new_tag(&self) -> String {
        let tag = format!("{}:latest", self.new_name());
        locked(&self.tags).push(tag.clone());
        tag
    }

    /// Writes the images with these names to a tar.
    pub(super) async fn save(&self, names: &[&str], archive: &Path) -> Result<()> {
        let mut file = BufWriter::with_capacity(SAVE_BUFFER_BYTES, tokio::fs::File::create(archive).await?);
        let mut parts = std::pin::pin!(self.docker.export_images(names, None::<ExportImagesOptions>));
        while let Some(part) = parts.next().await {
            file.write_all(&part.map_err(refused(Reason::DockerUnavailable, "Docker cannot save an image"))?).await?;
        }
        Ok(file.flush().await?)
    }
}

impl Builder<'_> {
    /// Builds the image for every platform, unless the Dockerfile names an image that it may not have.
    pub(in crate::step) async fn build(
        &mut self,
        transcript: &mut Transcript,
    ) -> Result<Option<ImageRefusal>, EarlyEnd> {
        for options in self.platforms.clone() {
            if let Some(platform) = options.get("platform") {
                transcript.note(&format!("Building for {platform}"));
            }
            if let Some(refusal) = self.admit_by_rehearsal(&options, transcript).await? {
                return Ok(Some(refusal));
            }
            if self.engine.renews_images {
                self.renew_base_images(&options, transcript).await?;
            }
            // BuildKit looks up every image before it runs an instruction, so starting again costs little.
            loop {
                let order = self.order(&options);
                let (tag, mut progress) = (order.tag.clone(), Progress::default());
                let solved = self.connect().await?.build(order, &mut progress, transcript).await?;
                let Solved::Refused(image) = solved else {
                    self.built.push(BuiltImage { tag, progress });
                    break;
                };
                if let Some(refusal) = self.admit(&image).await? {
                    return Ok(Some(refusal));
                }
            }
        }
        Ok(None)
    }

    fn order(&self, options: &HashMap<String, String>) -> Order {
        Order {
            tag: self.engine.new_tag(),
            options: options.clone(),
            is_cacheable: self.cache.is_some(),
            readable_images: self.readable_images.clone(),
        }
    }

    /// Checks the Dockerfile's images beforehand, on an engine that would not check them while it builds.
    async fn admit_by_rehearsal(
        &mut self,
        options: &HashMap<String, String>,
        transcript: &mut Transcript,
    ) -> Result<Option<ImageRefusal>, EarlyEnd> {
        if self.access.is_none() || self.engine.has_source_policy() {
            return Ok(None);
        }
        let (buildkit, name) = (self.connect().await?, self.engine.new_name());
        let rehearsal = transcript.while_waiting(buildkit.rehearse(&name, options.clone())).await;
        for image in rehearsal.images {
            if !self.may_read(&image)
                && let Some(refusal) = self.admit(&image).await?
            {
                return Ok(Some(refusal));
            }
        }
        rehearsal.failure.map_or(Ok(None), |status| Err(report_failure(&status, transcript)))
    }

    /// Pulls again those of the Dockerfile's images that the engine has, since BuildKit would take the old copies.
    async fn renew_base_images(&self, options: &HashMap<String, String>, transcript: &mut Transcript) -> Result<()> {
        let (buildkit, name) = (self.connect().await?, self.engine.new_name());
        // A fault of the Dockerfile is left for the build to report.
        let rehearsal = transcript.while_waiting(buildkit.rehearse(&name, options.clone())).await;
        let readable = rehearsal.images.into_iter().filter(|image| self.access.is_none() || self.may_read(image));
        for image in BTreeSet::from_iter(readable) {
            self.engine.renew(&image).await?;
        }
        Ok(())
    }

    fn may_read(&self, image: &str) -> bool {
        let whole_names = self.readable_images.iter().flatten().map(|pattern| format!("^{pattern}$"));
        RegexSet::new(whole_names).is_ok_and(|readable| readable.is_match(image))
    }

    /// Lets the build read an image that merged files do not allow, if it needs no login.
    async fn admit(&mut self, image: &str) -> Result<Option<ImageRefusal>, EarlyEnd> {
        // BuildKit adds the digest to a name once it has looked it up.
        let pattern = format!("{}(@[^/]*)?", regex::escape(image));
        let readable = self.readable_images.as_mut().filter(|readable| !readable.contains(&pattern));
        let (Some(access), Some(readable)) = (self.access, readable) else {
            return Err(EarlyEnd::Failed(format!("the engine's own policy refuses the image {image}")));
        };
        let refusal = self.engine.admit_base_image(image, access).await?;
        readable.extend(refusal.is_none().then_some(pattern));
        Ok(refusal)
    }

    /// Writes the images to `archive`, and returns their id.
    pub(in crate::step) async fn save(&self, archive: &Path) -> Result<String, EarlyEnd> {
        // They go by id and not by tag, so that loading the archive by hand moves no tag.
        let mut ids = Vec::new();
        for BuiltImage { tag, .. } in &self.built {
            let id = self.engine.inspect(tag).await?.and_then(|image| image.id);
            ids.push(id.ok_or_else(|| EarlyEnd::Failed("Docker ended the build without an image".into()))?);
        }
        self.engine.save(&Vec::from_iter(ids.iter().map(String::as_str)), archive).await?;
        let saved = SavedImages::read(archive).await;
        let saved = saved.map_err(|error| EarlyEnd::Failed(format!("Docker saved an incomplete image: {error}")))?;
        if saved.images.len() != self.platforms.len() {
            return Err(EarlyEnd::Failed("its `platforms` did not each give an image of their own".into()));
        }
        Ok(saved.id())
    }

    /// Replaces the cache with this build's layers. A failure is only noted in the log.
    pub(in crate::step) async fn save_cache(&self, transcript: &mut Transcript) {
        let Some(tar) = self.cache else { return };
        if let Err(Failure { message, .. }) = self.write_cache(tar).await {
            transcript.note(&format!("Did not save the layer cache: {message}"));
        }
    }

    async fn connect(&self) -> Result<BuildKit> {
        BuildKit::connect(&self.engine.host, self.engine.new_name(), self.supplies.clone()).await
    }

    /// An image holds the layers of its last stage only, so each other stage is made an image too. BuildKit has just
    /// built those, and runs nothing again.
    ///
    /// A fork's pull request can restore the cache, so it gets nothing that needed a credential: no private base image,
    /// and no other stage of a build with secrets, since those are where Dockerfiles leave files such as `.npmrc`.
    async fn write_cache(&self, tar: &Path) -> Result<()> {
        if !self.engine.has_source_policy() {
            return Err(Reason::BuildFailed.because(format!("that needs Docker {FIRST_WITH_POLICY} or later")));
        }
        if let Some(image) = self.base_images_with_login().await.first() {
            return Err(Reason::BuildFailed
                .because(format!("{image} may be private, since the job is signed in to its registry")));
        }
        let mut tags = Vec::new();
        for (image, options) in self.built.iter().zip(&self.platforms) {
            tags.push(image.tag.clone());
            let stages = if self.supplies.has_secrets() { BTreeSet::new() } else { image.progress.stages() };
            for stage in stages {
                let mut order = self.order(options);
                order.options.remove(NO_CACHE);
                order.options.insert("target".into(), stage.into());
                tags.push(order.tag.clone());
                let built = self.connect().await?.build_quietly(order).await;
                let looked_up = built.map_err(|status| Reason::BuildFailed.because(status.message()))?;
                // Two stages can share a name. The other one may start from a private image that nothing has checked.
                let checked = image.progress.base_images();
                if looked_up.iter().any(|base| !checked.contains(base.as_str())) {
                    return Err(Reason::BuildFailed
                        .because(format!("more than one stage is named `{stage}`; give each a name of its own")));
                }
            }
        }
        let fresh = new_tar(tar)?;
        self.engine.save(&Vec::from_iter(tags.iter().map(String::as_str)), &fresh).await?;
        if fs::metadata(&fresh)?.len() > MAX_ARCHIVE_GIB << 30 {
            return Err(Reason::BuildFailed.because(format!("it is over the limit of {MAX_ARCHIVE_GIB} GiB")));
        }
        Ok(replace_tar(fresh, tar)?)
    }

    /// Returns an image that the build read and that its registry does not give to everyone, if there is one.
    pub(in crate::step) async fn base_image_behind_login(&self) -> Result<Option<&str>> {
        for image in self.base_images_with_login().await {
            let problem = format!("The registry of {image} did not say whether that image is public");
            match self.engine.docker.inspect_registry_image(image, None).await {
                Err(error) if asks_for_login(&error.to_string()) => return Ok(Some(image)),
                answer => answer.map(drop).map_err(refused(Reason::ImageUnavailable, problem))?,
            }
        }
        Ok(None)
    }

    /// Lists the images that the build read from a registry which the job is signed in to. They may be private.
    async fn base_images_with_login(&self) -> Vec<&str> {
        let logins = self.engine.logins().await;
        let mut images = Vec::new();
        for image in Vec::from_iter(self.built.iter().flat_map(|built| built.progress.base_images())) {
            if !is_official_image(image) && logins.for_pull(ImageReference::parse(image).host()).await.0.is_some() {
                images.push(image);
            }
        }
        images
    }
}

/// Returns the options of BuildKit's Dockerfile frontend that all platforms share.
fn frontend_options(request: &BuildRequest, unique_name: &str) -> HashMap<String, String> {
    let mut options =
        HashMap::from_iter(request.args.iter().map(|(name, value)| (format!("build-arg:{name}"), value.clone())));
    options.extend(request.target.map(|target| ("target".into(), target.into())));
    // As for `docker build`, a base image is pulled only if the engine lacks it.
    options.insert("image-resolve-mode".into(), "local".into());
    if request.earlier_cache.is_none() {
        options.insert(NO_CACHE.into(), String::new());
    }
    // Each build's `RUN --mount=type=cache` folders start empty. What another commit left there could look newer than this
    // one's files, and so be released in their place. With a `/` in it, this prefix is no part of a layer's cache key.
    options.insert("build-arg:BUILDKIT_CACHE_MOUNT_NS".into(), format!("sentinel/{unique_name}"));
    options
}

/// Returns the layer cache, unless there is none yet or it is damaged.
async fn open_cache(tar: &Path, transcript: &mut Transcript) -> Option<LayerCache> {
    if !fs::symlink_metadata(tar).is_ok_and(|found| found.is_file()) {
        return None;
    }
    let tar = tar.to_owned();
    let opened = blocking(move || LayerCache::open(&tar)).await;
    transcript.note(&match &opened {
        Ok(_) => "Restored the layer cache".into(),
        Err(why) => format!("Dropped the layer cache: {why}"),
    });
    opened.ok()
}
