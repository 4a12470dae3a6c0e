//! Finds what is valid WGSL, but fails on a system that the tests do not run on.

use naga::compact::{KeepUnused, compact};
use naga::valid::{FunctionInfo, ModuleInfo};
use naga::{AddressSpace, Block, Expression, Function, Handle, Module, Statement, TypeInner};

/// The functions that store to a vector's component or a matrix's column at a run-time index.
///
/// FXC, which compiles for Direct3D 12 unless DXC is installed, rejects such a store (error X3500). It accepts one to an
/// array, and a storage buffer is addressed by bytes.
pub fn indexed_stores<'a>(module: &'a Module, info: &ModuleInfo) -> Vec<&'a str> {
    let helpers = module.functions.iter().map(|(handle, function)| (function, &info[handle]));
    let entries = module.entry_points.iter().enumerate();
    let entries = entries.map(|(index, entry)| (&entry.function, info.get_entry_point(index)));
    let offenders = helpers.chain(entries).filter(|(function, info)| {
        written_pointers(&function.body).into_iter().any(|pointer| is_indexed(module, function, info, pointer))
    });
    offenders.filter_map(|(function, _)| function.name.as_deref()).collect()
}

/// The targets of stores, and the arguments of calls, since HLSL copies a pointer argument back after the call.
fn written_pointers(block: &Block) -> Vec<Handle<Expression>> {
    let of_statement = |statement: &Statement| match statement {
        Statement::Store { pointer, .. } => vec![*pointer],
        Statement::Call { arguments, .. } => arguments.clone(),
        Statement::Block(inner) => written_pointers(inner),
        Statement::If { accept, reject, .. } => [written_pointers(accept), written_pointers(reject)].concat(),
        Statement::Loop { body, continuing, .. } => [written_pointers(body), written_pointers(continuing)].concat(),
        Statement::Switch { cases, .. } => cases.iter().flat_map(|case| written_pointers(&case.body)).collect(),
        _ => Vec::new(),
    };
    block.iter().flat_map(of_statement).collect()
}

/// Whether the path to `pointer` indexes a vector or a matrix. naga has made every constant index an `AccessIndex`.
fn is_indexed(module: &Module, function: &Function, info: &FunctionInfo, pointer: Handle<Expression>) -> bool {
    let is_vector_or_matrix = |base: Handle<Expression>| match *info[base].ty.inner_with(&module.types) {
        TypeInner::Pointer { space: AddressSpace::Storage { .. }, .. }
        | TypeInner::ValuePointer { space: AddressSpace::Storage { .. }, .. } => false,
        TypeInner::Pointer { base, .. } => {
            matches!(module.types[base].inner, TypeInner::Vector { .. } | TypeInner::Matrix { .. })
        }
        TypeInner::ValuePointer { .. } => true,
        _ => false,
    };
    match function.expressions[pointer] {
        Expression::Access { base, .. } => is_vector_or_matrix(base) || is_indexed(module, function, info, base),
        Expression::AccessIndex { base, .. } => is_indexed(module, function, info, base),
        _ => false,
    }
}

/// The `override` constants that the module declares, but that the entry point `name` does not use. Safari 26 refuses a
/// pipeline that sets one of these.
pub fn unused_overrides<'a>(module: &'a Module, name: &str) -> Vec<&'a str> {
    if module.overrides.is_empty() {
        return Vec::new();
    }
    let mut used = module.clone();
    used.entry_points.retain(|entry| entry.name == name);
    compact(&mut used, KeepUnused::No);
    let unused =
        module.overrides.iter().filter(|(_, own)| used.overrides.iter().all(|(_, kept)| kept.name != own.name));
    unused.filter_map(|(_, constant)| constant.name.as_deref()).collect()
}

#[cfg(test)]
mod tests {
    use naga::front::wgsl::parse_str;
    use naga::valid::{Capabilities, ValidationFlags, Validator};

    use super::*;

    #[test]
    fn stores_that_fxc_rejects_are_found() {
        let is_rejected = |statement: &str| {
            let source = format!(
                "@group(0) @binding(0) var<storage, read_write> stored: array<vec4f>;
                var<private> vectors: array<vec4f, 2>;
                fn fill(column: ptr<function, vec2f>) {{ *column = vec2f(); }}
                @compute @workgroup_size(1) fn main(@builtin(local_invocation_index) i: u32) {{
                    const ONE = 1u;
                    var v = vec4f();
                    var m = mat2x2f();
                    {statement}
                }}"
            );
            let module = parse_str(&source).unwrap();
            let info = Validator::new(ValidationFlags::all(), Capabilities::default()).validate(&module).unwrap();
            indexed_stores(&module, &info) == ["main"]
        };
        let rejected = [
            "v[i] = 1.0;",
            "m[i] = vec2f();",
            "m[i].x = 1.0;",
            "m[0][i] = 1.0;",
            "vectors[1][i] = 1.0;",
            "fill(&m[i]);",
            "loop { if i > 0u { break; } else { v[i] += 1.0; } }",
            "switch i { default: { v[i] = 1.0; } }",
        ];
        for statement in rejected {
            assert!(is_rejected(statement), "{statement}");
        }
        let accepted = ["v[ONE] = v[i];", "m[1] = m[i];", "vectors[i].y = 1.0;", "stored[i][i] = 1.0;", "fill(&m[0]);"];
        for statement in accepted {
            assert!(!is_rejected(statement), "{statement}");
        }
    }

    #[test]
    fn overrides_are_followed_through_calls_sizes_and_defaults() {
        let module = parse_str(
            "override CALLED = 1u; override SIZE = 1u; override BASE = 1u; override DERIVED = 2u * BASE;
            var<private> sink: u32;
            fn helper() { sink = CALLED; }
            @compute @workgroup_size(SIZE) fn first() { helper(); }
            @compute @workgroup_size(1) fn second() { sink = DERIVED; }",
        )
        .unwrap();
        assert_eq!(unused_overrides(&module, "first"), ["BASE", "DERIVED"]);
        assert_eq!(unused_overrides(&module, "second"), ["CALLED", "SIZE"]);
    }
}
