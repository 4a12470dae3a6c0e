//! Draws the results on the page's canvas, only when something has changed, and one frame at a time.
//!
//! While the camera moves, a frame may be a draft. A full frame replaces the draft once the camera rests.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use glam::{DVec2, UVec2};
use gloo_events::EventListener;
use gloo_timers::future::TimeoutFuture;
use gloo_utils::window;
use leptos::html;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{Element, HtmlCanvasElement, HtmlElement, ResizeObserver};
use web_time::{Duration, Instant};

use super::browser::{js_error, next_frame, rasterise_text};
use super::notices::Notices;
use super::tasks::Tasks;
use super::warm_up::{self, PipelineUse};
use octant_data::error::{Error, ErrorKind, Result};
use octant_data::settings::Declared;
use octant_engine::render::{
    Camera, Detail, Drawable, Picked, Picture, Renderer, Theme, ViewOptions, Viewpoint, Viewport,
};
use octant_engine::resident::Resident;
use octant_engine::scene::Scene;
use octant_formats::Chart;
use octant_gpu::{Gpu, Job};

/// The camera is at rest once it has not moved for this long.
const REST: Duration = Duration::from_millis(150);

pub struct Stage {
    pub canvas: NodeRef<html::Canvas>,
    /// The element over the part of the canvas that no panel covers.
    pub clear_area: NodeRef<html::Main>,
    /// The viewpoint of the last frame.
    pub drawn_viewpoint: RwSignal<Option<Viewpoint>>,
    /// Whether the canvas shows a part of a source that is still being read.
    pub is_previewing: RwSignal<bool>,
    scene: RwSignal<Scene>,
    theme: RwSignal<Theme>,
    notices: Notices,
    tasks: Rc<Tasks>,
    screen: RefCell<Option<Rc<Screen>>>,
    drawables: RefCell<Rc<[Drawable]>>,
    /// Whether another frame is needed.
    is_stale: Cell<bool>,
    is_drawing: Cell<bool>,
    /// The viewpoint of the picture on the canvas, unless that picture is a draft.
    full_frame_viewpoint: Cell<Option<Viewpoint>>,
    /// The job of the full frame in progress. Any change cancels it.
    full_frame_job: RefCell<Job>,
    is_observing_size: Cell<bool>,
    held_layout: Cell<Option<[[DVec2; 2]; 2]>>,
}

/// The canvas's surface and renderer on one GPU.
struct Screen {
    gpu: Gpu,
    surface: wgpu::Surface<'static>,
    /// The surface's configuration, apart from its size.
    configuration: wgpu::SurfaceConfiguration,
    configured_size: Cell<UVec2>,
    renderer: Renderer,
    /// The uses whose pipelines have been compiled ahead.
    prepared_uses: RefCell<Vec<PipelineUse>>,
}

impl Screen {
    fn surface_texture(&self, size: UVec2) -> Result<wgpu::SurfaceTexture> {
        if self.configured_size.replace(size) != size {
            let configuration =
                wgpu::SurfaceConfiguration { width: size.x, height: size.y, ..self.configuration.clone() };
            self.surface.configure(&self.gpu.raw, &configuration);
        }
        let (wgpu::CurrentSurfaceTexture::Success(frame) | wgpu::CurrentSurfaceTexture::Suboptimal(frame)) =
            self.surface.get_current_texture()
        else {
            return Err(Error::other("the canvas cannot be drawn to"));
        };
        Ok(frame)
    }

    /// Draws and presents a frame, and returns the level of detail that the frame has.
    async fn draw(&self, job: &Job, picture: &Picture<'_>, viewport: Viewport, min_detail: Detail) -> Result<Detail> {
        let mut frame = None;
        let texture = || Ok(frame.insert(self.surface_texture(viewport.size.as_uvec2())?).texture.clone());
        let detail =
            self.renderer.frame(job, picture, viewport, min_detail, self.configuration.format, texture).await?;
        if let Some(frame) = frame {
            self.gpu.queue.present(frame);
        }
        Ok(detail)
    }
}

impl Stage {
    pub fn new(scene: RwSignal<Scene>, theme: RwSignal<Theme>, notices: Notices, tasks: Rc<Tasks>) -> Rc<Self> {
        Rc::new(Self {
            canvas: NodeRef::new(),
            clear_area: NodeRef::new(),
            drawn_viewpoint: RwSignal::default(),
            is_previewing: RwSignal::default(),
            scene,
            theme,
            notices,
            tasks,
            screen: RefCell::default(),
            drawables: RefCell::default(),
            is_stale: Cell::default(),
            is_drawing: Cell::default(),
            full_frame_viewpoint: Cell::default(),
            full_frame_job: RefCell::default(),
            is_observing_size: Cell::default(),
            held_layout: Cell::default(),
        })
    }

    /// Connects the canvas to a GPU. The page's view must be mounted first.
    pub fn attach(self: &Rc<Self>, gpu: &Gpu) -> Result<()> {
        let (canvas, clear_area) = self.elements()?;
        let target = wgpu::SurfaceTarget::Canvas(canvas.clone());
        let surface = Gpu::instance().create_surface(target).map_err(Error::other)?;
        let configuration = surface.get_default_config(&gpu.adapter, 1, 1);
        let configuration = configuration.ok_or_else(|| Error::other("the GPU cannot draw to the page"))?;
        let renderer = Renderer::new(gpu, Box::new(rasterise_text));
        let screen = Screen {
            gpu: gpu.clone(),
            surface,
            configuration,
            configured_size: Cell::default(),
            renderer,
            prepared_uses: RefCell::default(),
        };
        self.screen.replace(Some(Rc::new(screen)));
        if !self.is_observing_size.replace(true) {
            let stage = self.clone();
            let redraw = Closure::<dyn Fn()>::new(move || {
                stage.held_layout.set(None);
                stage.redraw();
            })
            .into_js_value();
            let observer = ResizeObserver::new(redraw.unchecked_ref()).map_err(js_error)?;
            observer.observe(&canvas);
            observer.observe(&clear_area);
            self.clone().observe_pixel_ratio();
        }
        Ok(())
    }

    pub fn detach(&self) {
        self.screen.take();
        self.drawables.take();
    }

    pub fn show(self: &Rc<Self>, drawables: Vec<Drawable>) {
        if self.is_previewing.get_untracked() {
            if drawables.is_empty() {
                return;
            }
            self.is_previewing.set(false);
        }
        self.drawables.replace(drawables.into());
        self.redraw();
    }

    pub fn drawables(&self) -> Rc<[Drawable]> {
        self.drawables.borrow().clone()
    }

    pub fn has_results(&self) -> bool {
        !self.drawables.borrow().is_empty() && !self.is_previewing.get_untracked()
    }

    /// Shows a source that is still being read, unless the view has results or a preview of more points. The preview
    /// ends when there are results, or else when the page is idle, as it is after a failure.
    pub fn show_preview(self: &Rc<Self>, drawable: Drawable) {
        let points = |drawable: &Drawable| match &drawable.item.resident {
            Resident::Geometry(geometry) => geometry.vertex_count(),
            Resident::Field(_) => 0,
        };
        if self.has_results() || self.drawables().iter().any(|shown| points(shown) > points(&drawable)) {
            return;
        }
        self.drawables.replace(Rc::new([drawable]));
        self.redraw();
        if !self.is_previewing.get_untracked() {
            self.is_previewing.set(true);
            let stage = self.clone();
            leptos::task::spawn_local(async move {
                stage.tasks.idle().await;
                if stage.is_previewing.get_untracked() {
                    stage.is_previewing.set(false);
                    stage.show(Vec::new());
                }
            });
        }
    }

    /// While held, the canvas is taken to keep its place and size. Asking for them in a drag would make the browser lay
    /// out the page several times in each frame.
    pub fn hold_layout(&self, is_held: bool) {
        self.held_layout.set(None);
        self.held_layout.set(self.layout().ok().filter(|_| is_held));
    }

    /// Starts compiling the pipelines that this use is known to need.
    pub fn compile_ahead(&self, pipeline_use: PipelineUse) {
        let Some(screen) = self.screen.borrow().clone() else { return };
        if screen.prepared_uses.borrow().contains(&pipeline_use) {
            return;
        }
        screen.prepared_uses.borrow_mut().push(pipeline_use);
        warm_up::compile_ahead(&screen.gpu, Renderer::target(screen.configuration.format), pipeline_use);
    }

    /// Asks for a new frame.
    pub fn redraw(self: &Rc<Self>) {
        self.is_stale.set(true);
        self.full_frame_job.borrow().cancel();
        if !self.is_drawing.replace(true) {
            self.tasks.spawn(self.clone().draw_while_stale());
        }
    }

    /// The viewpoint of the scene's current camera, which may be ahead of the last frame.
    pub fn viewpoint(&self) -> Option<Viewpoint> {
        let (screen, drawables) = self.current().filter(|(_, drawables)| !drawables.is_empty())?;
        Some(self.picture(&drawables).ok()?.viewpoint(self.viewport(&screen).ok()?))
    }

    /// The position of the canvas's top left corner in the window, in CSS pixels.
    pub fn origin(&self) -> DVec2 {
        self.layout().map_or(DVec2::ZERO, |[[origin, _], _]| origin)
    }

    /// Finds what is drawn at a position on the canvas, given in CSS pixels.
    pub async fn pick(&self, at: DVec2) -> Result<Option<Picked>> {
        let Some((screen, drawables)) = self.current() else { return Ok(None) };
        let viewport = self.viewport(&screen)?;
        self.picture(&drawables)?.pick(&screen.gpu, viewport, at * viewport.scale).await
    }

    /// Renders the view as RGB pixels.
    pub async fn image(&self, job: &Job, size: UVec2) -> Result<Vec<u8>> {
        let (screen, drawables) = self.current().ok_or_else(|| Error::other("there is no GPU to draw with"))?;
        screen.renderer.image(job, &self.picture(&drawables)?, size).await
    }

    /// Reads the view back as a vector figure.
    pub async fn chart(&self, job: &Job) -> Result<Chart> {
        let (screen, drawables) = self.current().ok_or_else(|| Error::other("there is no GPU to read from"))?;
        self.picture(&drawables)?.chart(&screen.gpu, job).await
    }

    /// Whether the view shows something that is meant to be seen from above.
    pub fn shows_2d(&self) -> bool {
        let is_map = |resident: &Resident| matches!(resident, Resident::Field(field) if field.ground.is_some());
        self.drawables
            .borrow()
            .iter()
            .any(|drawable| drawable.item.resident.presentation().is_2d || is_map(&drawable.item.resident))
    }

    fn elements(&self) -> Result<(HtmlCanvasElement, HtmlElement)> {
        let elements = self.canvas.get_untracked().zip(self.clear_area.get_untracked());
        elements.ok_or_else(|| Error::other("the page has no canvas"))
    }

    /// The corners of the canvas, and those of its clear area.
    fn layout(&self) -> Result<[[DVec2; 2]; 2]> {
        let measured = || self.elements().map(|(canvas, clear_area)| [corners(&canvas), corners(&clear_area)]);
        self.held_layout.get().map_or_else(measured, Ok)
    }

    fn current(&self) -> Option<(Rc<Screen>, Rc<[Drawable]>)> {
        Some((self.screen.borrow().clone()?, self.drawables.borrow().clone()))
    }

    fn picture<'a>(&self, drawables: &'a [Drawable]) -> Result<Picture<'a>> {
        let scene = self.scene.read_untracked();
        let camera = Camera::read(&scene.camera)?;
        let options = ViewOptions::read(&scene.view)?;
        Ok(Picture { drawables, camera, options, theme: self.theme.get_untracked() })
    }

    fn viewport(&self, screen: &Screen) -> Result<Viewport> {
        let [[origin, far_corner], clear_area] = self.layout()?;
        let size = far_corner - origin;
        let scale = window().device_pixel_ratio().min(f64::from(screen.gpu.limits.texture_2d) / size.max_element());
        Ok(Viewport {
            size: (size * scale).round().max(DVec2::ONE),
            clear: clear_area.map(|corner| (corner - origin) * scale),
            scale,
        })
    }

    /// Redraws when the window moves to another screen, which changes its pixel ratio but not its size.
    fn observe_pixel_ratio(self: Rc<Self>) {
        if let Ok(Some(query)) = window().match_media(&format!("(resolution: {}dppx)", window().device_pixel_ratio())) {
            let on_change = move |_: &_| {
                self.redraw();
                self.observe_pixel_ratio();
            };
            EventListener::once(&query, "change", on_change).forget();
        }
    }

    async fn draw_while_stale(self: Rc<Self>) -> Result<()> {
        let mut keeps_animating = false;
        let mut frame = next_frame();
        while self.is_stale.get() {
            frame.await;
            // If this picture takes a little over a frame, the next one starts at once rather than a frame later.
            frame = next_frame();
            self.is_stale.set(false);
            let is_animated = self.advance_animations();
            keeps_animating = self.notices.ok_or_notify(self.draw().await).is_some() && is_animated;
        }
        self.is_drawing.set(false);
        // An animation's next frame is a separate task. Otherwise `Tasks::idle` would never resolve.
        if keeps_animating {
            leptos::task::spawn_local(async move {
                TimeoutFuture::new(0).await;
                self.redraw();
            });
        }
        Ok(())
    }

    /// Sets each drawable's clock to the current time, and returns whether any drawable is animated.
    fn advance_animations(&self) -> bool {
        let drawables = self.drawables.borrow();
        drawables.iter().for_each(|drawable| drawable.clock.set(js_sys::Date::now() / 1000.0));
        drawables.iter().any(Drawable::is_moving)
    }

    async fn draw(&self) -> Result<()> {
        let Some((screen, drawables)) = self.current() else { return Ok(()) };
        let picture = self.picture(&drawables)?;
        let viewport = self.viewport(&screen)?;
        let viewpoint = picture.viewpoint(viewport);
        // A draft is drawn only if the camera has moved, so that a change of colour does not flicker.
        if self.full_frame_viewpoint.take() != Some(viewpoint) {
            let detail = screen.draw(&Job::default(), &picture, viewport, Detail::Draft).await?;
            self.drawn_viewpoint.set((!drawables.is_empty()).then_some(viewpoint));
            screen.gpu.finish().await?;
            if detail == Detail::Full {
                self.full_frame_viewpoint.set(Some(viewpoint));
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
        self.full_frame_job.replace(job.clone());
        match screen.draw(&job, &picture, viewport, Detail::Full).await {
            Err(error) if error.kind == ErrorKind::Cancelled => return Ok(()),
            drawn => drawn?,
        };
        self.full_frame_viewpoint.set(Some(viewpoint));
        self.drawn_viewpoint.set((!drawables.is_empty()).then_some(viewpoint));
        screen.gpu.finish().await
    }
}

/// The top left and bottom right corners of an element in the window, in CSS pixels.
fn corners(element: &Element) -> [DVec2; 2] {
    let rectangle = element.get_bounding_client_rect();
    [DVec2::new(rectangle.left(), rectangle.top()), DVec2::new(rectangle.right(), rectangle.bottom())]
}
