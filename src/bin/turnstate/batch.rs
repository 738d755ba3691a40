//! Works through a dialogue file on several threads, in order and in constant memory.

use crate::{Result, complain};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::fs::File;
use std::io::{self, IsTerminal};
use std::path::Path;
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use turnstate::{Dialogue, DialogueReader};

/// Dialogues that may wait, done or not, for each worker.
const BACKLOG: usize = 8;

pub struct Input {
    reader: DialogueReader,
    bar: ProgressBar,
}

impl Input {
    /// Opens `file`, or standard input.
    pub fn open(file: Option<&Path>) -> Result<Self> {
        let Some(path) = file.filter(|path| *path != Path::new("-")) else {
            if io::stdin().is_terminal() {
                return Err(
                    "give a dialogue file or pipe one in; to type, use `turnstate chat`".into()
                );
            }
            let bar =
                ProgressBar::no_length().with_style(style("{spinner} {bytes} read in {elapsed}"));
            return Ok(Self { reader: DialogueReader::new(bar.wrap_read(io::stdin()))?, bar });
        };
        let open = || {
            let file = File::open(path)?;
            let bar = ProgressBar::new(file.metadata()?.len())
                .with_style(style("{wide_bar} {percent}% {msg} dialogues, {eta} left"));
            Ok(Self { reader: DialogueReader::new(bar.wrap_read(file))?, bar })
        };
        Ok(open().map_err(|cause| turnstate::Error::Io { path: path.to_owned(), cause })?)
    }

    /// Hides the progress bar if results would be written over it.
    pub fn yield_terminal(self) -> Self {
        if io::stdout().is_terminal() {
            self.bar.set_draw_target(indicatif::ProgressDrawTarget::hidden());
        }
        self
    }

    /// Gives each dialogue to `work`, and each result to `done`. A bad line is reported by its
    /// number, the others are still done, and the whole then fails.
    pub fn process<T: Send + 'static>(
        self,
        workers: usize,
        work: impl Fn(Dialogue) -> turnstate::Result<T> + Send + Sync + 'static,
        done: impl FnMut(T) -> Result,
    ) -> Result {
        self.process_batches(workers, 0, move |batch| batch.into_iter().map(&work).collect(), done)
    }

    /// The same, but `work` gets the dialogues that are waiting, up to about `messages` messages.
    pub fn process_batches<T: Send + 'static>(
        self,
        workers: usize,
        messages: usize,
        work: impl Fn(Vec<Dialogue>) -> Vec<turnstate::Result<T>> + Send + Sync + 'static,
        mut done: impl FnMut(T) -> Result,
    ) -> Result {
        let Self { reader, bar } = self;
        let bar = bar.with_finish(ProgressFinish::AndClear);
        let (queue, in_order) = mpsc::sync_channel(BACKLOG.max(messages / 4) * workers);
        let (jobs, waiting) = mpsc::channel();
        // No thread is joined: this one may be waiting on standard input when the output fails.
        thread::Builder::new().spawn(move || {
            for (place, dialogue) in reader {
                let (reply, result) = mpsc::channel();
                queue.send((place, result)).ok()?;
                match dialogue {
                    Ok(dialogue) => jobs.send((dialogue, reply)).ok()?,
                    Err(error) => reply.send(Err(error)).ok()?,
                }
            }
            Some(())
        })?;
        for shared in std::iter::repeat_n(Arc::new((Mutex::new(waiting), work)), workers) {
            thread::Builder::new().spawn(move || -> Option<()> {
                let (waiting, work) = &*shared;
                loop {
                    let waiting = waiting.lock().ok()?;
                    let mut batch = vec![waiting.recv().ok()?];
                    while batch.iter().map(|(it, _)| it.messages().len()).sum::<usize>() < messages
                    {
                        let Ok(job) = waiting.try_recv() else { break };
                        batch.push(job);
                    }
                    drop(waiting);
                    let (dialogues, replies): (_, Vec<_>) = batch.into_iter().unzip();
                    replies.iter().zip(work(dialogues)).for_each(|(reply, it)| _ = reply.send(it));
                }
            })?;
        }
        let mut skipped = 0;
        for (count, (place, result)) in (1..).zip(in_order) {
            match result.recv().map_err(|_| format!("{place}: its thread stopped"))? {
                Ok(value) => done(value)?,
                Err(error) => {
                    skipped += 1;
                    bar.suspend(|| complain(&format!("{place}: {error}")));
                }
            }
            bar.set_message(u64::to_string(&count));
        }
        bar.finish_and_clear();
        match skipped {
            0 => Ok(()),
            _ => Err(format!("{skipped} of the input's dialogues could not be used").into()),
        }
    }
}

pub fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar())
}
