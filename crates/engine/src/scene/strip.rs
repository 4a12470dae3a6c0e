//! Strips a source's files to what the scene uses and its sender can see. The content of every link and every bundle
//! comes from `SourceSpec::files_to_send`.

use super::files::{CompanionFolder, FileRef, Origin, Place, SourceSpec, Store, companions_of};
use octant_data::error::{At, Error, ErrorKind, Result};
use octant_formats::sharing::{self, Shareable};
use octant_formats::{self as io, Companion, File, Options, Role};

/// A server's error message is no larger than this.
const MAX_ERROR_REPLY_BYTES: u64 = 1 << 20;
/// Where modelling programs keep textures, often beside the folder of the models.
const TEXTURE_FOLDERS: [&str; 6] = ["textures", "texture", "tex", "maps", "materials", "sourceimages"];

/// Which of a source's files are opened and sent.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scope<'a> {
    AllFiles,
    /// Only the files that are written into the scene. The other files travel by reference.
    InlineFiles {
        /// The names of the materials that a model's faces have, if the model has been read.
        used_materials: Option<&'a [String]>,
    },
}

/// A file outside the model's folder is sent only if it is clearly part of the model. Any file can pass for raw
/// numbers, and any photograph for a texture.
fn check_location(companion: &Companion, beside: &CompanionFolder) -> Result<()> {
    let folder = companion.name.rsplit(['/', '\\']).nth(1).unwrap_or_default().to_lowercase();
    let may_be_anywhere = match companion.role {
        Role::Buffer { .. } | Role::Samples(_) | Role::Tile => false,
        Role::Texture => TEXTURE_FOLDERS.contains(&folder.as_str()),
        _ => true,
    };
    if may_be_anywhere || !beside.is_elsewhere(&companion.name) {
        return Ok(());
    }
    Err(Error::input(format!(
        "it is hidden or outside the folder of {}; to send it, move it there or list it in the source's \"companions\"",
        beside.file.name
    )))
}

impl SourceSpec {
    /// Returns the source's file and the companions that may be sent. Adds a sentence to `withheld` for each other
    /// companion.
    pub(super) fn files_to_send(
        &self,
        scope: Scope,
        store: &dyn Store,
        withheld: &mut Vec<String>,
    ) -> Result<Vec<Shareable>> {
        let Origin::File { file, companions } = &self.origin else { return Ok(Vec::new()) };
        if let Scope::InlineFiles { used_materials } = scope
            && !file.is_inline()
        {
            let inline = companions.iter().filter(|companion| companion.is_inline());
            let inline: Vec<File> = inline.map(|companion| companion.open(store)).collect::<Result<_>>()?;
            let Some(model) = sharing::stand_in_model(&inline, used_materials)? else {
                return inline_files_of_unknown_role(companions, &[], store);
            };
            let beside = CompanionFolder { file, companions, store };
            let mut named = companions_of(&model, &beside)?;
            let is_large_library = |file: &&FileRef| !file.is_inline() && file.name.to_lowercase().ends_with(".mtl");
            let library =
                |file: &FileRef| Companion { name: file.name.clone(), is_optional: true, role: Role::Materials };
            named.extend(companions.iter().filter(is_large_library).map(library));
            return companions_to_send(&model, &named, &beside, scope, withheld);
        }
        let main = file.open(store)?;
        let beside = CompanionFolder { file, companions, store };
        let named = companions_of(&main, &beside)?;
        let options = self.options()?;

        // A scene can name any file as a source, and a server can answer with an error message under a data file's
        // name.
        let may_be_error = matches!(file.place, Place::Url(_)) && main.content.size() <= MAX_ERROR_REPLY_BYTES;
        if scope == Scope::AllFiles
            && (may_be_error && named.is_empty() || !io::is_known(&main))
            && let Err(error) = io::read_as_stored(&main, &beside, &options)
            && error.kind == ErrorKind::Input
        {
            return Err(error);
        }

        let name = file.without_credentials().map_or_else(|| file.name.clone(), |file| file.name);
        let mut files = vec![Shareable::source(&name, &main, &options)?];
        files.extend(companions_to_send(&main, &named, &beside, scope, withheld)?);
        Ok(files)
    }
}

/// The files among those `named` by `model` that are in the scope and may be sent.
fn companions_to_send(
    model: &File,
    named: &[Companion],
    beside: &CompanionFolder,
    scope: Scope,
    withheld: &mut Vec<String>,
) -> Result<Vec<Shareable>> {
    let &CompanionFolder { file, companions, store } = beside;
    let listed = |companion: &Companion| companions.iter().find(|listed| listed.name == companion.name);
    let is_in_scope =
        |companion: &&Companion| scope == Scope::AllFiles || listed(companion).is_some_and(FileRef::is_inline);
    let mut files = Vec::new();
    for companion in named.iter().filter(is_in_scope) {
        let Some(opened) = companion.open(beside).at(&file.name)? else { continue };
        let checked = check_location(companion, beside).and_then(|()| Shareable::companion(companion, &opened, model));
        match checked.at(format!("{} names {}, which is not sent", file.name, companion.name)) {
            Ok(shareable) => files.push(shareable),
            Err(error) if companion.is_optional && error.is_bad_input() => withheld.push(error.to_string()),
            Err(error) => return Err(error),
        }
    }
    // Materials that are not opened may use any of the remaining files as a texture.
    let mut libraries = named.iter().filter(|companion| companion.role == Role::Materials);
    if libraries.any(|library| listed(library).is_some() && !is_in_scope(&library)) {
        files.extend(inline_files_of_unknown_role(companions, named, store)?);
    }
    Ok(files)
}

/// The inline `companions` that are not among the `named` files. Each is stripped as if it were a source.
fn inline_files_of_unknown_role(
    companions: &[FileRef],
    named: &[Companion],
    store: &dyn Store,
) -> Result<Vec<Shareable>> {
    let is_wanted = |file: &&FileRef| file.is_inline() && named.iter().all(|companion| companion.name != file.name);
    let strip = |file: &FileRef| Shareable::source(&file.name, &file.open(store)?, &Options::default());
    companions.iter().filter(is_wanted).map(strip).collect()
}
