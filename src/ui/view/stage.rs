//! Draws to the canvas when something has changed, and only then; one frame is on the GPU at a time.
//! While the camera moves a frame may be a draft, which the full one replaces once it rests.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use glam::{DVec2, UVec2};
use gloo::events::EventListener;
use gloo::timers::future::TimeoutFuture;
use gloo::utils::{document, window};
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{Element, HtmlCanvasElement, ResizeObserver};
use web_time::{Duration, Instant};

use crate::data::settings::Declared;
use crate::error::{Error, ErrorKind, Result};
use crate::gpu::{Gpu, Job};
use crate::io::Chart;
use crate::render::{Camera, Detail, Drawable, Picked, Picture, Renderer, ViewOptions, Viewpoint, Viewport};
use crate::resident::Resident;
use crate::ui::app::app;
use crate::ui::browser::{next_frame, set_text, thrown};
use crate::ui::runner::spawn;

/// A pick draws everything again, so it waits for the pointer to slow down.
const HOVER_MS: u32 = 50;
/// The camera is at rest once it has not moved for this long.
const REST: Duration = Duration::from_millis(150);

#[derive(Default)]
pub struct Stage {
    screen: RefCell<Option<Rc<Screen>>>,
    drawables: RefCell<Rc<[Drawable]>>,
    is_stale: Cell<bool>,
    is_drawing: Cell<bool>,
    /// From where the picture on the canvas is seen, unless it is a draft.
    settled: Cell<Option<Viewpoint>>,
    /// The full frame under way, which gives way to any change.
    settling: RefCell<Job>,
    /// In CSS pixels.
    hover: Cell<Option<DVec2>>,
    is_picking: Cell<bool>,
    is_watching: Cell<bool>,
}

struct Screen {
    gpu: Gpu,
    surface: wgpu::Surface<'static>,
    configured: Cell<UVec2>,
    renderer: Renderer,
}

fn element(id: &str) -> Result<Element> {
    document().get_element_by_id(id).ok_or_else(|| Error::other(format!("the page has no #{id}")))
}

fn picture(drawables: &[Drawable]) -> Result<Picture<'_>> {
    let scene = app().scene.read_untracked();
    let (camera, options) = (Camera::read(&scene.camera)?, ViewOptions::read(&scene.view)?);
    Ok(Picture { drawables, camera, options, theme: app().theme.get_untracked() })
}

impl Screen {
    fn viewport(&self) -> Result<Viewport> {
        let corners = |id| {
            element(id)
                .map(|element| element.get_bounding_client_rect())
                .map(|r| [DVec2::new(r.left(), r.top()), DVec2::new(r.right(), r.bottom())])
        };
        let [_, size] = corners("canvas")?;
        let scale = window().device_pixel_ratio().min(f64::from(self.gpu.limits.texture_2d) / size.max_element());
        Ok(Viewport {
            size: (size * scale).round().max(DVec2::ONE),
            clear: corners("clear")?.map(|corner| corner * scale),
            scale,
        })
    }

    fn surface_texture(&self, size: UVec2) -> Result<wgpu::SurfaceTexture> {
        if self.configured.replace(size) != size {
            let configuration = self.surface.get_default_config(&self.gpu.adapter, size.x, size.y);
            self.surface.configure(
                &self.gpu.raw,
                &configuration.ok_or_else(|| Error::other("the GPU cannot draw to the page"))?,
            );
        }
        let (wgpu::CurrentSurfaceTexture::Success(frame) | wgpu::CurrentSurfaceTexture::Suboptimal(frame)) =
            self.surface.get_current_texture()
        else {
            return Err(Error::other("the canvas cannot be drawn to"));
        };
        Ok(frame)
    }

    async fn draw(&self, job: &Job, picture: &Picture<'_>, viewport: Viewport, least: Detail) -> Result<Detail> {
        let mut frame = None;
        let texture = || Ok(frame.insert(self.surface_texture(viewport.size.as_uvec2())?).texture.clone());
        let detail = self.renderer.frame(job, picture, viewport, least, texture).await?;
        if let Some(frame) = frame {
            self.gpu.queue.present(frame);
        }
        Ok(detail)
    }
}

impl Stage {
    pub fn attach(&self, gpu: &Gpu) -> Result<()> {
        let canvas: HtmlCanvasElement = element("canvas")?.unchecked_into();
        let surface = Gpu::instance().create_surface(wgpu::SurfaceTarget::Canvas(canvas)).map_err(Error::other)?;
        let renderer = Renderer::new(gpu, Box::new(set_text));
        self.screen.replace(Some(Rc::new(Screen { gpu: gpu.clone(), surface, configured: Cell::default(), renderer })));
        if !self.is_watching.replace(true) {
            let redraw = Closure::<dyn Fn()>::new(|| app().stage.redraw()).into_js_value();
            let observer = ResizeObserver::new(redraw.unchecked_ref()).map_err(thrown)?;
            observer.observe(&element("canvas")?);
            observer.observe(&element("clear")?);
            watch_density();
        }
        Ok(())
    }

    pub fn detach(&self) {
        self.screen.take();
        self.drawables.take();
    }

    pub fn show(&self, drawables: Vec<Drawable>) {
        self.drawables.replace(drawables.into());
        self.redraw();
    }

    fn current(&self) -> Option<(Rc<Screen>, Rc<[Drawable]>)> {
        Some((self.screen.borrow().clone()?, self.drawables.borrow().clone()))
    }

    /// As of the scene's camera now, which may be ahead of the last frame.
    pub fn viewpoint(&self) -> Option<Viewpoint> {
        let (screen, drawables) = self.current().filter(|(_, drawables)| !drawables.is_empty())?;
        Some(picture(&drawables).ok()?.viewpoint(screen.viewport().ok()?))
    }

    pub fn redraw(&self) {
        self.is_stale.set(true);
        self.settling.borrow().cancel();
        if !self.is_drawing.replace(true) {
            spawn(async {
                let (stage, mut moves) = (&app().stage, false);
                while stage.is_stale.get() {
                    next_frame().await;
                    stage.is_stale.set(false);
                    let moving = stage.wind_clocks();
                    moves = app().attempt(stage.draw().await).is_some() && moving;
                }
                stage.is_drawing.set(false);
                // The next frame is a task of its own, or `idle` would wait for ever.
                if moves {
                    leptos::task::spawn_local(async {
                        TimeoutFuture::new(0).await;
                        app().stage.redraw();
                    });
                }
                Ok(())
            });
        }
    }

    /// Says whether anything moves.
    fn wind_clocks(&self) -> bool {
        let drawables = self.drawables.borrow();
        drawables.iter().for_each(|drawable| drawable.clock.set(js_sys::Date::now() / 1000.0));
        drawables.iter().any(Drawable::is_moving)
    }

    async fn draw(&self) -> Result<()> {
        let Some((screen, drawables)) = self.current() else { return Ok(()) };
        let (picture, viewport) = (picture(&drawables)?, screen.viewport()?);
        let viewpoint = picture.viewpoint(viewport);
        // A change of colour should not flash a draft.
        if self.settled.take() != Some(viewpoint) {
            let detail = screen.draw(&Job::default(), &picture, viewport, Detail::Draft).await?;
            app().viewpoint.set((!drawables.is_empty()).then_some(viewpoint));
            screen.gpu.finish().await?;
            if detail == Detail::Full {
                self.settled.set(Some(viewpoint));
                return Ok(());
            }
            let drafted = Instant::now();
            while !self.is_stale.get() && drafted.elapsed() < REST {
                TimeoutFuture::new(0).await;
            }
            if self.is_stale.get() {
                return Ok(());
            }
        }
        let job = Job::default();
        self.settling.replace(job.clone());
        match screen.draw(&job, &picture, viewport, Detail::Full).await {
            Err(error) if error.kind == ErrorKind::Cancelled => return Ok(()),
            drawn => drawn?,
        };
        self.settled.set(Some(viewpoint));
        app().viewpoint.set((!drawables.is_empty()).then_some(viewpoint));
        screen.gpu.finish().await
    }

    /// Shows the values under the pointer, or none.
    pub fn hover(&self, at: Option<DVec2>) {
        self.hover.set(at);
        if at.is_none() {
            app().picked.set(None);
        } else if !self.is_picking.replace(true) {
            spawn(async {
                let stage = &app().stage;
                let mut picked_at = None;
                while stage.hover.get() != picked_at {
                    TimeoutFuture::new(HOVER_MS).await;
                    picked_at = stage.hover.get();
                    if let Some(at) = picked_at {
                        let picked = app().attempt(stage.pick(at).await).flatten();
                        let explanation = super::tools::explain(picked.as_ref().map(|picked| picked.position)).await;
                        // The layer itself says what is wrong with it.
                        app().explanation.set(explanation.unwrap_or_default());
                        app().picked.set(picked.filter(|_| stage.hover.get().is_some()));
                    }
                }
                stage.is_picking.set(false);
                Ok(())
            });
        }
    }

    /// What is seen at these CSS pixels.
    pub async fn pick(&self, at: DVec2) -> Result<Option<Picked>> {
        let Some((screen, drawables)) = self.current() else { return Ok(None) };
        let viewport = screen.viewport()?;
        picture(&drawables)?.pick(&screen.gpu, viewport, at * viewport.scale).await
    }

    pub async fn image(&self, job: &Job, size: UVec2) -> Result<Vec<u8>> {
        let (screen, drawables) = self.current().ok_or_else(|| Error::other("there is no GPU to draw with"))?;
        screen.renderer.image(job, &picture(&drawables)?, size).await
    }

    pub async fn chart(&self, job: &Job) -> Result<Chart> {
        let (screen, drawables) = self.current().ok_or_else(|| Error::other("there is no GPU to read from"))?;
        picture(&drawables)?.chart(&screen.gpu, job).await
    }

    /// Whether it shows something that is meant to be seen from above.
    pub fn shows_2d(&self) -> bool {
        let is_map = |resident: &Resident| matches!(resident, Resident::Field(field) if field.ground.is_some());
        self.drawables
            .borrow()
            .iter()
            .any(|drawable| drawable.item.resident.presentation().is_2d || is_map(&drawable.item.resident))
    }
}

/// A window that moves to another screen changes its density and not its size.
fn watch_density() {
    if let Ok(Some(query)) = window().match_media(&format!("(resolution: {}dppx)", window().device_pixel_ratio())) {
        let on_change = |_: &_| {
            app().stage.redraw();
            watch_density();
        };
        EventListener::once(&query, "change", on_change).forget();
    }
}
