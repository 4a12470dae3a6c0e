//! Shader reflection: writes the entry points, bindings and struct layouts that naga finds as Rust source.

use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{AddressSpace, Handle, ImageClass, Module, ShaderStage, StorageAccess, Type, TypeInner};

use crate::portability;

pub struct Shader {
    module: Module,
    info: ModuleInfo,
}

impl Shader {
    pub fn parse(source: &str, subgroups: bool) -> Result<Self, String> {
        let module = naga::front::wgsl::parse_str(source).map_err(|error| error.emit_to_string(source))?;
        let mut capabilities = Capabilities::default();
        capabilities.set(Capabilities::SUBGROUP, subgroups);
        let mut validator = Validator::new(ValidationFlags::all(), capabilities);
        let info = validator.validate(&module).map_err(|error| error.emit_to_string(source))?;
        let offenders = portability::indexed_stores(&module, &info).join(", ");
        if !offenders.is_empty() {
            return Err(format!(
                "in {offenders}: FXC rejects a store to a vector or matrix at a run-time index; use an array or `select`"
            ));
        }
        Ok(Self { module, info })
    }

    pub fn unused_overrides(&self, entry_point: &str) -> Vec<&str> {
        portability::unused_overrides(&self.module, entry_point)
    }

    /// Each entry point's name, and the source text of the other fields of its `Entry`.
    pub fn entry_points(&self) -> impl Iterator<Item = (&str, String)> {
        self.module.entry_points.iter().enumerate().map(|(index, entry)| {
            let stage = match entry.stage {
                ShaderStage::Compute => format!("Compute {{ workgroup: {} }}", entry.workgroup_size[0]),
                other => format!("{other:?}"),
            };
            let uses = self.info.get_entry_point(index);
            let used = self.module.global_variables.iter().filter(|(handle, _)| !uses[*handle].is_empty());
            let slots: Vec<String> = used.filter_map(|(_, variable)| self.slot(variable)).collect();
            let fields = format!("name: {:?}, stage: Stage::{stage}, slots: &[{}]", entry.name, slots.join(", "));
            (entry.name.as_str(), fields)
        })
    }

    fn slot(&self, variable: &naga::GlobalVariable) -> Option<String> {
        let name = variable.name.as_ref()?;
        let place = variable.binding.as_ref()?;
        let kind = match (variable.space, &self.module.types[variable.ty].inner) {
            (AddressSpace::Uniform, _) => format!("Uniform {{ size: {} }}", self.size(variable.ty)),
            (AddressSpace::Storage { access }, TypeInner::Array { stride, .. }) => {
                format!("Storage {{ stride: {stride}, writable: {} }}", access.contains(StorageAccess::STORE))
            }
            (_, TypeInner::Image { class: ImageClass::Storage { format, .. }, .. }) => {
                format!("Target(wgpu::TextureFormat::{format:?})")
            }
            (_, TypeInner::Image { dim, .. }) => format!("Texture(wgpu::TextureViewDimension::{dim:?})"),
            _ => panic!("`{name}` must be a uniform, a storage array or a texture"),
        };
        let group = place.group;
        let binding = place.binding;
        Some(format!("Slot {{ name: {name:?}, group: {group}, binding: {binding}, kind: SlotKind::{kind} }}"))
    }

    fn size(&self, ty: Handle<Type>) -> u32 {
        self.module.types[ty].inner.size(self.module.to_ctx())
    }

    /// The size and member offsets of each named struct.
    pub fn layouts(&self) -> impl Iterator<Item = String> {
        self.module.types.iter().filter_map(|(_, ty)| {
            let TypeInner::Struct { members, span } = &ty.inner else { return None };
            let fields: Vec<_> =
                members.iter().filter_map(|m| Some((m.name.as_ref()?, m.offset, self.size(m.ty)))).collect();
            let name = ty.name.as_ref()?;
            Some(format!("crate::layout::StructLayout {{ name: {name:?}, size: {span}, fields: &{fields:?} }}"))
        })
    }
}
