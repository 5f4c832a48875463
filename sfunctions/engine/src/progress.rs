//! A progress bar, drawn only on a terminal.

use std::io::{IsTerminal, stderr};
use std::sync::atomic::Ordering;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use pass_runtime::Progress;

const REDRAW: Duration = Duration::from_millis(100);

pub fn while_running<R>(progress: &Progress, quiet: bool, run: impl FnOnce() -> R) -> R {
    if quiet || !stderr().is_terminal() {
        return run();
    }
    let (running, finished) = channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            let bar = ProgressBar::no_length();
            while finished.recv_timeout(REDRAW) == Err(RecvTimeoutError::Timeout) {
                let size = progress.input_size.load(Ordering::Relaxed);
                let template = match size {
                    0 => "{spinner} {decimal_bytes} at {decimal_bytes_per_sec}",
                    _ => "{wide_bar} {decimal_bytes}/{decimal_total_bytes} at {decimal_bytes_per_sec}, {eta} left",
                };
                bar.set_style(ProgressStyle::with_template(template).expect("the templates are valid"));
                bar.set_length(size);
                bar.set_position(progress.input_read.load(Ordering::Relaxed));
            }
            bar.finish_and_clear();
        });
        let result = run();
        drop(running);
        result
    })
}
