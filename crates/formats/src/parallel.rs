//! Runs jobs on all the cores and takes their results in order. Only a few jobs are in flight at a time, so the memory
//! stays bounded. In the page, which has no threads, the jobs run one after another.

use octant_data::error::Result;

/// `jobs` is advanced and `take` is called on the calling thread, so both may use a `File`.
pub fn map_in_order<Job: Send, Output: Send>(
    jobs: &mut dyn ExactSizeIterator<Item = Result<Job>>,
    work: &(dyn Fn(Job) -> Result<Output> + Sync),
    take: &mut dyn FnMut(Output) -> Result<()>,
) -> Result<()> {
    #[cfg(not(target_arch = "wasm32"))]
    if jobs.len() > 1 {
        return on_threads(jobs, work, take);
    }
    for job in jobs {
        take(work(job?)?)?;
    }
    Ok(())
}

#[cfg(not(target_arch = "wasm32"))]
fn on_threads<Job: Send, Output: Send>(
    jobs: &mut dyn ExactSizeIterator<Item = Result<Job>>,
    work: &(dyn Fn(Job) -> Result<Output> + Sync),
    take: &mut dyn FnMut(Output) -> Result<()>,
) -> Result<()> {
    use std::collections::VecDeque;
    use std::sync::{Mutex, mpsc};
    use std::thread;

    use octant_data::error::Error;

    let wanted = thread::available_parallelism().map_or(1, usize::from).min(jobs.len());
    let (queue, queued) = mpsc::channel::<(Job, mpsc::Sender<Result<Output>>)>();
    let queued = Mutex::new(queued);
    let next_job = || queued.lock().ok()?.recv().ok();
    let serve = || {
        while let Some((job, reply)) = next_job() {
            // Nobody waits for the reply once an earlier job has failed.
            reply.send(work(job)).ok();
        }
    };
    thread::scope(|scope| {
        // The threads end when the queue is dropped, which must happen before the scope waits for them.
        let queue = queue;
        let started = (0..wanted).filter(|_| thread::Builder::new().spawn_scoped(scope, serve).is_ok()).count();
        let mut in_flight = VecDeque::new();
        loop {
            while in_flight.len() <= 2 * started
                && let Some(job) = jobs.next()
            {
                let (reply, answer) = mpsc::channel();
                match started {
                    0 => drop(reply.send(work(job?))),
                    _ => drop(queue.send((job?, reply))),
                }
                in_flight.push_back(answer);
            }
            let Some(answer) = in_flight.pop_front() else { return Ok(()) };
            take(answer.recv().map_err(|_| Error::input("a thread that decodes the file has failed"))??)?;
        }
    })
}
