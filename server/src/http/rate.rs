//! Limits how fast each caller can change things.

use std::num::NonZeroU32;

use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};

use super::problem::{Kind, Problem, Result};
use crate::limits::Limit;

pub(crate) struct RateLimit {
    limit: Limit,
    callers: DefaultKeyedRateLimiter<String>,
}

impl RateLimit {
    /// A second's worth may come at once.
    pub fn new(limit: Limit) -> RateLimit {
        let rate =
            u32::try_from(limit.value).ok().and_then(NonZeroU32::new).unwrap_or(NonZeroU32::MAX);
        RateLimit { limit, callers: RateLimiter::keyed(Quota::per_second(rate)) }
    }

    pub(super) fn take(&self, caller: String, commands: usize) -> Result<()> {
        let count = NonZeroU32::new(commands.try_into().unwrap_or(u32::MAX));
        match count.map(|count| self.callers.check_key_n(&caller, count)) {
            None | Some(Ok(Ok(()))) => Ok(()),
            _ => Err(Problem::limited(Kind::TooFast, "too many commands", self.limit)),
        }
    }

    pub fn forget_idle_callers(&self) {
        self.callers.retain_recent();
    }
}
