//! Compiles pipelines ahead of their use, side by side on the browser's threads.
//!
//! A browser compiles ordinary pipelines one after another, and holds up all GPU work meanwhile. wgpu does not offer
//! WebGPU's asynchronous creation. So the device's ordinary method is replaced for the length of one call: first to
//! pass wgpu's descriptor to the asynchronous method, and later to hand wgpu the finished pipeline.

use std::cell::Cell;
use std::rc::Rc;

use js_sys::{Array, Function, Object, Promise, Reflect};
use wasm_bindgen::closure::Closure;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;

use super::Gpu;
use super::pipelines::Compilation;
use super::recipe::Recipe;

fn method_of(recipe: &Recipe) -> &'static str {
    match recipe {
        Recipe::Compute { .. } => "createComputePipeline",
        Recipe::Render { .. } => "createRenderPipeline",
    }
}

impl Gpu {
    /// Starts compiling a pipeline, unless it exists or is being compiled. Await `compiled` before using it, or it is
    /// compiled a second time.
    pub fn compile_ahead(&self, recipe: Recipe) {
        let label = recipe.to_string();
        if self.pipelines.has(&recipe) || self.compilations.borrow().iter().any(|other| other.label == label) {
            return;
        }
        if let Some(started) = self.descriptor_of(&recipe).and_then(|descriptor| self.start(&recipe, &descriptor)) {
            let settled = Promise::all_settled(&Array::of1(&started));
            self.compilations.borrow_mut().push(Compilation { label, recipe, settled });
        }
    }

    /// Waits for the pipelines that are being compiled ahead, and puts them in the cache.
    pub async fn compiled(&self) {
        let next = || self.compilations.borrow().first().cloned();
        while let Some(Compilation { label, recipe, settled }) = next() {
            let outcomes = JsFuture::from(settled).await.unwrap_or_default();
            self.compilations.borrow_mut().retain(|other| other.label != label);
            let pipeline = Reflect::get(&Array::from(&outcomes).get(0), &"value".into()).unwrap_or_default();
            if pipeline.is_object() {
                self.with_method_replaced(method_of(&recipe), move |_| pipeline.clone(), &|| match &recipe {
                    Recipe::Compute { entry, constants, rewrite } => {
                        drop(self.pipelines.compute(entry, constants.clone(), *rewrite))
                    }
                    Recipe::Render { stages, target } => drop(self.pipelines.render(*stages, *target)),
                });
            }
        }
    }

    /// The descriptor that wgpu would pass to the browser.
    fn descriptor_of(&self, recipe: &Recipe) -> Option<JsValue> {
        let captured = Rc::new(Cell::new(None));
        let capture = {
            let captured = captured.clone();
            move |descriptor| {
                captured.set(Some(descriptor));
                Object::new().into()
            }
        };
        self.with_method_replaced(method_of(recipe), capture, &|| match recipe {
            Recipe::Compute { entry, constants, rewrite } => {
                drop(self.pipelines.create_compute(entry, constants, *rewrite))
            }
            Recipe::Render { stages, target } => drop(self.pipelines.create_render(*stages, *target)),
        });
        captured.take()
    }

    fn start(&self, recipe: &Recipe, descriptor: &JsValue) -> Option<JsValue> {
        let device = self.raw.as_webgpu()?;
        let method = Reflect::get(device, &format!("{}Async", method_of(recipe)).into()).ok()?;
        method.dyn_into::<Function>().ok()?.call1(device, descriptor).ok()
    }

    fn with_method_replaced(&self, name: &str, replacement: impl Fn(JsValue) -> JsValue + 'static, call: &dyn Fn()) {
        let Some(device) = self.raw.as_webgpu() else { return };
        let replacement = Closure::<dyn Fn(JsValue) -> JsValue>::new(replacement);
        // The device's own property hides the method of its prototype.
        if Reflect::set(device, &name.into(), replacement.as_ref()).is_ok() {
            call();
            Reflect::delete_property(device.unchecked_ref::<Object>(), &name.into()).ok();
        }
    }
}
