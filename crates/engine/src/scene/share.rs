//! Prepares a scene for a link: strips its files, and lists how each file travels.

use super::adopt::store_by_hash;
use super::document::{Scene, Source};
use super::files::{FileRef, FilesByHash, Origin, Place, SourceSpec};
use super::link;
use super::manifest::{Delivery, Manifest, ManifestEntry};
use super::strip::Scope;
#[cfg(not(target_arch = "wasm32"))]
use super::{adopt::for_link, files::Store};
use octant_data::error::{Error, Result};

/// A scene that holds only what may be sent. No other scene can be made into a link.
pub struct SharedScene {
    pub(super) scene: Scene,
    pub manifest: Manifest,
}

impl SharedScene {
    /// `sources` holds the shared form of each of the scene's sources.
    fn new<'a>(scene: &Scene, sources: impl Iterator<Item = &'a SharedSource>) -> Self {
        let mut scene = scene.clone();
        let mut manifest = Manifest::default();
        for (source, shared) in scene.sources.iter_mut().zip(sources) {
            if !shared.files.is_empty() {
                source.spec.origin = Origin::of_files(shared.files.clone());
            }
            manifest.entries.extend_from_slice(&shared.manifest.entries);
            manifest.withheld.extend_from_slice(&shared.manifest.withheld);
        }
        Self { scene, manifest }
    }

    /// The link that opens the scene in the page at `base`.
    pub fn link(&self, base: &str) -> String {
        link::to(base, &self.scene)
    }
}

/// The files of one source as a link refers to them, starting with the source's own file.
#[derive(Clone, Default)]
struct SharedSource {
    files: Vec<FileRef>,
    manifest: Manifest,
}

impl SharedSource {
    /// Strips the files that are written into the scene, and leaves the other files where they are.
    fn of_inline_files(spec: &SourceSpec, used_materials: Option<&[String]>) -> Result<Self> {
        let mut shared = Self::default();
        let scope = Scope::InlineFiles { used_materials };
        let sent = spec.files_to_send(scope, &FilesByHash::new(), &mut shared.manifest.withheld)?;
        let mut sent = Vec::from_iter(sent.iter());
        for file in spec.origin.files() {
            if !file.is_inline() {
                shared.add_reference(file);
            } else if let Some(index) = sent.iter().position(|shareable| shareable.name == file.name) {
                let shareable = sent.remove(index);
                let place = Place::Inline(shareable.to_send().bytes()?.into());
                let part = shareable.excerpt.as_ref().map(|excerpt| excerpt.contents.clone());
                shared.add(FileRef { name: file.name.clone(), place }, part);
            }
        }
        Ok(shared)
    }

    /// Sends only the hashes of the inline files, because they could not be stripped.
    fn withheld(spec: &SourceSpec, cause: &Error) -> Self {
        let mut shared = Self::default();
        for file in spec.origin.files() {
            let mut by_hash = FilesByHash::new();
            // Only an inline file opens without a store.
            match file.open(&by_hash).and_then(|opened| store_by_hash(file.name.clone(), opened, &mut by_hash)) {
                Ok(hashed) => shared.add(hashed, None).delivery = Delivery::Withheld(cause.message.clone()),
                Err(_) => shared.add_reference(file),
            }
        }
        shared
    }

    /// Reads and strips every file. A file that is too large for a link is added to `by_hash`.
    #[cfg(not(target_arch = "wasm32"))]
    fn of_all_files(spec: &SourceSpec, store: &dyn Store, by_hash: &mut FilesByHash) -> Result<Self> {
        let mut shared = Self::default();
        for shareable in spec.files_to_send(Scope::AllFiles, store, &mut shared.manifest.withheld)? {
            let file = for_link(&shareable, by_hash)?;
            if file.is_inline() {
                shared.add(file, shareable.excerpt.map(|excerpt| excerpt.contents));
            } else {
                shared.add(file, None).size = Some(shareable.original.content.size());
            }
        }
        Ok(shared)
    }

    fn add_reference(&mut self, file: &FileRef) {
        match file.without_credentials() {
            Some(anonymous) => self.add(anonymous, Some("its user name and password are not sent".to_owned())),
            None => self.add(file.clone(), None),
        };
    }

    fn add(&mut self, file: FileRef, part: Option<String>) -> &mut ManifestEntry {
        let index = self.files.len();
        self.manifest.entries.push(ManifestEntry::of(&file, part));
        self.files.push(file);
        &mut self.manifest.entries[index]
    }
}

/// Prepares the scenes of a page, which makes a link after every change. A source is stripped again only when it or
/// its reading options change, or when its materials become known.
#[derive(Default)]
pub struct LinkCache {
    sources: Vec<CachedSource>,
}

#[derive(Clone)]
struct CachedSource {
    spec: SourceSpec,
    knows_materials: bool,
    shared: SharedSource,
}

impl LinkCache {
    /// This cannot fail, because the address bar always needs a link. A file that cannot be stripped is withheld.
    ///
    /// A large model is not opened here, so `used_materials` names the materials of its faces, once it has been read.
    pub fn share(&mut self, scene: &Scene, used_materials: &dyn Fn(&Source) -> Option<Vec<String>>) -> SharedScene {
        let earlier = std::mem::take(&mut self.sources);
        for source in &scene.sources {
            let spec = &source.spec;
            let materials = used_materials(source);
            let is_current =
                |known: &&CachedSource| known.spec == *spec && (known.knows_materials || materials.is_none());
            self.sources.push(earlier.iter().find(is_current).cloned().unwrap_or_else(|| {
                let shared = SharedSource::of_inline_files(spec, materials.as_deref());
                let shared = shared.unwrap_or_else(|cause| SharedSource::withheld(spec, &cause));
                CachedSource { spec: spec.clone(), knows_materials: materials.is_some(), shared }
            }));
        }
        SharedScene::new(scene, self.sources.iter().map(|source| &source.shared))
    }
}

#[cfg(not(target_arch = "wasm32"))]
impl Scene {
    /// Prepares the scene for a link without paths, which mean nothing on another machine. Also returns the files that
    /// the link refers to by hash in place of a path.
    pub fn portable(&self, store: &dyn Store) -> Result<(SharedScene, FilesByHash)> {
        let mut by_hash = FilesByHash::new();
        let mut sources = Vec::new();
        for spec in self.sources.iter().map(|source| &source.spec) {
            sources.push(match spec.origin.has_paths() {
                true => SharedSource::of_all_files(spec, store, &mut by_hash)?,
                false => SharedSource::of_inline_files(spec, None)?,
            });
        }
        Ok((SharedScene::new(self, sources.iter()), by_hash))
    }
}
