//! `OCL_ICD_PROBE`: lets a driver fail in a child first.

use crate::config::{Config, Variable};
use crate::os::child::{self, Outcome};
use crate::trace::{self, Reason, Rejection};
use std::time::Duration;

/// What the dynamic linker exits with, also when the host forked in the middle of another thread's `dlopen`.
const LINKER_GAVE_UP: i32 = 127;

#[cold]
pub fn survives(config: &Config, limit: Duration, load: &mut dyn FnMut()) -> Result<(), Rejection> {
    let mut attempt = || {
        let mut quietly = || {
            trace::mute();
            trace::guarded(&mut *load);
        };
        child::attempt(&mut quietly, limit)
    };
    let mut outcome = attempt();
    for _ in 0..4 {
        if matches!(outcome, Ok(Outcome::Exited(Some(LINKER_GAVE_UP)))) {
            outcome = attempt();
        }
    }
    match outcome {
        Ok(Outcome::Returned) => Ok(()),
        Ok(Outcome::Killed(signal)) => {
            Err(Reason::ProbeCrashed.because(format!("{} ({signal})", child::signal_name(signal))))
        }
        Ok(Outcome::Exited(Some(status))) => {
            Err(Reason::ProbeExited.because(format!("with status {status}")))
        }
        Ok(Outcome::Exited(None)) => Err(Reason::ProbeExited.because("it called exit")),
        Ok(Outcome::TimedOut) => {
            Err(Reason::ProbeTimedOut.because(format!("no answer in {} ms", limit.as_millis())))
        }
        // Refusing every driver would be worse than not probing.
        Err(error) => {
            trace::report_bad_value(
                config,
                Variable::Probe,
                &format!("effect only where a child can be started: {error}"),
            );
            Ok(())
        }
    }
}
