//! Turns `tracing` events into lines.

use super::escape::Json;
use crate::os::output::Output;
use std::fmt::{Debug, Display, Write};
use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id, Record};
use tracing::{Dispatch, Event, Metadata, Subscriber};
use tracing_subscriber::filter::LevelFilter;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

/// The dispatcher is global only to this library, which has its own copy of `tracing`.
pub fn install(output: Output, json: bool, level: LevelFilter) -> bool {
    let subscriber = Spanless.with(Lines { output, json }).with(level);
    tracing::dispatcher::set_global_default(Dispatch::new(subscriber)).is_ok()
}

struct Lines {
    output: Output,
    json: bool,
}

impl<S: Subscriber> Layer<S> for Lines {
    fn on_event(&self, event: &Event, _: Context<S>) {
        let mut line = Line { json: self.json, text: String::new() };
        event.record(&mut line);
        let line = match line.text.strip_prefix(',') {
            Some(members) if self.json => format!("{{{members},\"pid\":{}}}\n", std::process::id()),
            _ if line.text.is_empty() => return,
            _ => format!("opencl: {}\n", line.text),
        };
        self.output.write(line.as_bytes());
    }
}

/// Every field as JSON, or only the message.
struct Line {
    json: bool,
    text: String,
}

impl Line {
    fn member(&mut self, field: &Field, value: &dyn Display) {
        if self.json {
            let _ = write!(self.text, ",\"{}\":{value}", field.name());
        }
    }
}

impl Visit for Line {
    fn record_bytes(&mut self, field: &Field, value: &[u8]) {
        self.member(field, &Json(value));
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        if !self.json && field.name() == "message" {
            self.text.push_str(value);
        }
        self.record_bytes(field, value.as_bytes());
    }

    /// Numbers and booleans, whose `Debug` form is JSON.
    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        self.member(field, &format_args!("{value:?}"));
    }

    /// There are none, and the default would bring in the code that formats them.
    fn record_f64(&mut self, _: &Field, _: f64) {}
}

/// Stands where `Registry` usually does. That one keeps spans, which we have none of, behind locks and
/// thread-local destructors, which a guest cannot afford.
struct Spanless;

impl Subscriber for Spanless {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.is_event()
    }

    fn new_span(&self, _: &Attributes) -> Id {
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn event(&self, _: &Event) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}
