//! `doctor`: loads and runs each part, and says how that went.

use crate::options::Options;
use crate::{Result, printable};
use std::io::Write;
use std::path::Path;
use std::time::Instant;
use turnstate::Runtime;

pub fn run(options: &Options) -> Result {
    let mut out = std::io::stdout();
    writeln!(out, "{:<14}{}", "turnstate", env!("CARGO_PKG_VERSION"))?;
    let mut check = |part: &str, outcome: Result<String>| -> Result {
        let text = outcome.as_ref().map_or_else(|why| format!("FAILED: {why}"), String::clone);
        writeln!(out, "{part:<14}{}", printable(&text))?;
        outcome.map(drop).map_err(|_| format!("the check of {part} failed").into())
    };
    let runtime =
        Runtime::load(None).map(|it| format!("{} at {}", it.version(), it.path().display()));
    check("ONNX Runtime", runtime.map_err(Into::into))?;

    let mut engine = None;
    check(
        "tracker",
        timed(options.model.as_deref(), || {
            let loaded = engine.insert(options.engine()?);
            loaded.conversation().user("Hello")?;
            Ok(())
        }),
    )?;
    let Some(engine) = engine else { return Ok(()) };
    check("device", Ok(engine.device().to_string()))?;
    check("schema", Ok(engine.schema().domains().collect::<Vec<_>>().join(", ")))?;
    check("summariser", timed(options.summarizer.as_deref(), || Ok(engine.load_summarizer()?)))
}

fn timed(folder: Option<&Path>, load: impl FnOnce() -> Result) -> Result<String> {
    let start = Instant::now();
    load()?;
    let origin = folder.map_or("embedded".into(), |folder| folder.display().to_string());
    Ok(format!("{origin}, ready in {} ms", start.elapsed().as_millis()))
}
