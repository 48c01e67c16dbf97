//! Limits how fast each caller can change things.

use std::num::NonZeroU32;

use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};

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

    pub(super) fn take(&self, caller: String) -> Result<(), Limit> {
        self.callers.check_key(&caller).map_err(|_| self.limit)
    }

    pub fn forget_idle_callers(&self) {
        self.callers.retain_recent();
    }
}
