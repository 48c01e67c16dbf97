//! libGDX's scaled value: a draw from `low`, a draw from `high`, and a curve from one to the other.

use std::ops::RangeInclusive;

use serde_json::{Value, json};

use crate::Result;
use crate::fields::Fields;
use crate::written::{self, Span, in_order, object, value_at};

const MAX_COUNT: f64 = 10_000.0;

#[derive(Clone, Default)]
pub(super) struct Scaled {
    pub low: Span,
    pub high: Span,
    /// Whether `high` is added to `low`.
    pub is_relative: bool,
    /// Whether each particle has its own draw, where a cycle's would otherwise share one.
    pub is_independent: bool,
    pub shares: Vec<(f64, f64)>,
}

/// `timelineCount`, `timeline0`, `timeline1` and so on.
pub(super) fn series(block: &mut Fields, name: &str) -> Result<Vec<f64>> {
    let key = format!("{name}Count");
    let count = block.number(&key)?;
    if !(0.0..=MAX_COUNT).contains(&count) {
        return Err(block.error(&key, format_args!("expected 0 to {MAX_COUNT}")));
    }
    let item = |index| {
        let key = format!("{name}{index}");
        block.optional(&key)?.ok_or_else(|| block.error(&key, "is missing"))
    };
    (0..count as usize).map(item).collect()
}

impl Scaled {
    /// A block, unless it is absent or not active.
    pub fn read(blocks: &mut Fields, name: &str) -> Result<Option<Scaled>> {
        let (is_there, mut block) = (blocks.has(name), blocks.object(name)?);
        let is_active = block.optional("active")?.is_none_or(|flag| flag != 0.0);
        let times = series(&mut block, "timeline")?;
        let scaled = Scaled {
            low: Span::between(block.numbers(["lowMin", "lowMax"])?),
            high: Span::between(block.numbers(["highMin", "highMax"])?),
            is_relative: block.flag("relative")?,
            is_independent: block.flag("independent")?,
            shares: in_order(times.into_iter().zip(series(&mut block, "scaling")?)),
        };
        Ok((is_there && is_active).then_some(scaled))
    }

    pub fn varies(&self) -> bool {
        self.shares.iter().any(|key| self.with_share(key.1) != self.at(0.0))
    }

    pub fn is_zero(&self) -> bool {
        !self.varies() && self.at(0.0).is_zero()
    }

    /// Whether all particles have the same curve.
    pub fn is_shared(&self) -> bool {
        self.shares.iter().all(|key| self.with_share(key.1).width() == 0.0)
            && self.at(0.0).width() == 0.0
    }

    /// Its one number, if it neither changes nor is drawn.
    pub fn constant(&self) -> Option<f64> {
        (self.is_shared() && !self.varies()).then(|| self.at(0.0).0)
    }

    pub fn plus(&self, number: f64) -> Scaled {
        let high = self.high.plus(Span::exactly(if self.is_relative { 0.0 } else { number }));
        Scaled { low: self.low.plus(Span::exactly(number)), high, ..self.clone() }
    }

    /// The least and the most at any time.
    pub fn extremes(&self) -> Span {
        let spans = self.shares.iter().map(|key| self.with_share(key.1));
        spans.fold(self.at(0.0), |all, it| Span(all.0.min(it.0), all.1.max(it.1)))
    }

    /// The least and the most at a share of the time.
    pub fn at(&self, time: f64) -> Span {
        self.with_share(value_at(&self.shares, time))
    }

    fn with_share(&self, share: f64) -> Span {
        self.low
            .times(if self.is_relative { 1.0 } else { 1.0 - share })
            .plus(self.high.times(share))
    }

    /// As a curve over the life that keeps within limits.
    pub fn curve(&self, limits: RangeInclusive<f64>) -> Value {
        let within = |span: Span| span.within(*limits.start(), *limits.end());
        let mut spans =
            self.shares.iter().map(|key| self.with_share(key.1)).chain([self.low, self.high]);
        let has_two_draws = self.low.width() > 0.0 && self.high.width() > 0.0 && self.varies();
        if !has_two_draws
            || spans.any(|span| within(span) != span)
            || self.shares.iter().any(|key| key.1.abs() > 10.0)
        {
            let keys =
                self.shares.iter().map(|&(at, share)| (at, within(self.with_share(share)).into()));
            return if self.shares.is_empty() {
                within(self.low).into()
            } else {
                written::curve(keys, false)
            };
        }
        let mut curve = match self.is_relative {
            true => object! { "from": self.low, "by": self.high },
            false => written::independent(self.low, self.high),
        };
        if self.shares != [(0.0, 0.0), (1.0, 1.0)] {
            curve["ease"] = json!(self.shares);
        }
        curve
    }
}
