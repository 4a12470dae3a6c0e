//! `window.octant`. `public/start.js` defines it, and passes each call on to `answer`.

use gloo::utils::window;
use js_sys::{JSON, Promise};
use leptos::prelude::*;
use wasm_bindgen::JsValue;
use wasm_bindgen::closure::Closure;
use wasm_bindgen_futures::future_to_promise;
use web_sys::{CustomEvent, CustomEventInit};

use super::app::app;
use super::browser::thrown;
use super::{address, runner, save};
use crate::data::{Dataset, Terrain, Values};
use crate::error::{Error, Result, unknown};
use crate::gpu::Job;
use crate::scene::{Scene, link};

/// With an `obstacle`, every call is rejected with it.
pub fn offer(obstacle: Option<String>) {
    let call = Closure::<dyn Fn(String, JsValue, JsValue) -> Promise>::new(move |name: String, first, second| {
        let obstacle = obstacle.clone();
        future_to_promise(async move {
            let outcome = match obstacle {
                Some(obstacle) => Err(Error::other(obstacle)),
                None => answer(&name, first, second).await,
            };
            outcome.map_err(|error| js_sys::Error::new(&error.message).into())
        })
    });
    let details = CustomEventInit::new();
    details.set_detail(&call.into_js_value());
    CustomEvent::new_with_event_init_dict("octant-started", &details)
        .and_then(|event| window().dispatch_event(&event))
        .ok();
}

async fn answer(name: &str, first: JsValue, second: JsValue) -> Result<JsValue> {
    if name == "load" {
        app().replace(scene_from(&first)?);
    }
    address::flush();
    if !matches!(name, "scene" | "link") {
        runner::idle().await;
        address::flush();
    }
    let to_js = |json: serde_json::Value| JSON::parse(&json.to_string()).map_err(thrown);
    match name {
        "scene" => to_js(app().scene.read_untracked().to_json()),
        "summary" => to_js(app().runner.evaluation.borrow().summary(&app().scene.read_untracked())),
        "link" => Ok(address::current_link().into()),
        "array" => {
            let [layer, name] = [first, second].map(|text| text.as_string().unwrap_or_default());
            array(&*save::geometry(&layer, &Job::default()).await?, &name)
        }
        _ => Ok(JsValue::UNDEFINED),
    }
}

/// From an object, its JSON, or a link.
fn scene_from(value: &JsValue) -> Result<Scene> {
    match value.as_string() {
        Some(text) if !text.trim_start().starts_with('{') => link::read(&text),
        Some(text) => Scene::parse(text.as_bytes()),
        None => Scene::parse(JSON::stringify(value).map_err(thrown)?.as_string().unwrap_or_default().as_bytes()),
    }
}

fn array(dataset: &Dataset, name: &str) -> Result<JsValue> {
    let (points, structure, per_line) = match dataset {
        Dataset::Points(points) => (points, None, &[][..]),
        Dataset::Mesh(mesh) => {
            (&mesh.points, Some(("triangles", mesh.triangles.as_flattened().to_vec())), &mesh.per_triangle[..])
        }
        Dataset::Lines(lines) => (
            &lines.points,
            Some(("offsets", lines.offsets.iter().map(|&offset| offset as u32).collect())),
            &lines.per_line[..],
        ),
        Dataset::Field(map) | Dataset::Terrain(Terrain { raster: map, .. }) => {
            let found = map.point_arrays.iter().find(|array| array.name == name).map(|array| typed(&array.values));
            let dims = (name == "dims").then(|| js_sys::Uint32Array::from(&map.grid.dims.to_array()[..]).into());
            let names = map.point_arrays.iter().map(|array| array.name.as_str()).chain(["dims"]);
            return found.or(dims).ok_or_else(|| unknown("array", name, names));
        }
        Dataset::Cells(field) => {
            let found = field.point_arrays.iter().find(|array| array.name == name).map(|array| typed(&array.values));
            return found
                .ok_or_else(|| unknown("array", name, field.point_arrays.iter().map(|array| array.name.as_str())));
        }
        _ => return Err(Error::input("it is not geometry")),
    };
    let mut arrays = per_line.iter().chain(&points.extras).chain(&points.attributes);
    let names: Vec<&str> = arrays.clone().map(|array| array.name.as_str()).collect();
    match &structure {
        _ if name == "position" => {
            Ok(js_sys::Float64Array::from(bytemuck::cast_slice::<_, f64>(&points.position)).into())
        }
        Some((known, indices)) if *known == name => Ok(js_sys::Uint32Array::from(&indices[..]).into()),
        _ => match arrays.find(|array| array.name == name) {
            Some(array) => Ok(typed(&array.values)),
            None => Err(unknown(
                "array",
                name,
                ["position"].into_iter().chain(structure.map(|(name, _)| name)).chain(names),
            )),
        },
    }
}

fn typed(values: &Values) -> JsValue {
    match values {
        Values::U8(values) => js_sys::Uint8Array::from(&values[..]).into(),
        Values::U32(values) => js_sys::Uint32Array::from(&values[..]).into(),
        Values::I32(values) => js_sys::Int32Array::from(&values[..]).into(),
        Values::F32(values) => js_sys::Float32Array::from(&values[..]).into(),
        Values::Text(words) => words.iter().map(JsValue::from).collect::<js_sys::Array>().into(),
        other => js_sys::Float64Array::from(&(0..other.len()).map(|index| other.number(index)).collect::<Vec<_>>()[..])
            .into(),
    }
}
