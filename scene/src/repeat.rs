//! When a show comes again.

use croner::parser::{CronParser, FixedTimeRule};
use croner::{Cron, Weekday};
use jiff::civil::{Date, date};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use serde::{Deserialize, Serialize};
use sparkcast_json::{FieldError, Node, Object, Result};
use sparkcast_protocol::Tick;

const MAX_LINE_BYTES: usize = 256;
const NEVER: &str = "that time never comes";

/// A cron line in a time zone, both as they were written.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Repeat {
    /// The line.
    pub line: String,
    /// The zone's IANA name.
    pub zone: String,
}

fn cron(line: &str) -> std::result::Result<Cron, String> {
    // A list of hours is then played once each in a night whose clocks change, as one hour is.
    let parser = CronParser::builder().fixed_time_rule(FixedTimeRule::NoWildcard).build();
    parser.parse(line).map_err(|error| error.to_string())
}

/// A tick as an RFC 3339 time, to the millisecond. It is rounded up, so that it reads back as that tick.
pub fn time_of(tick: Tick) -> String {
    Timestamp::from_millisecond((tick.micros() + 999) / 1000).unwrap_or(Timestamp::MAX).to_string()
}

impl Repeat {
    /// Reads a run's `repeat` and `zone`.
    pub fn read(fields: &Object) -> Result<Option<Repeat>> {
        let zone = fields.optional("zone", |node| match TimeZone::get(node.text()?) {
            Ok(zone) if !zone.is_unknown() => node.text(),
            _ => Err(node.expected("a time zone such as \"Europe/Berlin\"")),
        })?;
        let Some(node) = fields.get("repeat")? else {
            return fields
                .get("zone")?
                .map_or(Ok(None), |it| Err(it.error("a zone needs a \"repeat\"")));
        };
        let line = node.text()?;
        if line.len() > MAX_LINE_BYTES {
            return Err(node.error(format!("a cron line may have {MAX_LINE_BYTES} bytes")));
        }
        let pattern = cron(line)
            .map_err(|cause| {
                node.error(format!("expected a cron line such as \"0 20 * * *\": {cause}"))
            })?
            .pattern;
        // The search for its time would go through thousands of years. These 28 have each kind of year.
        let is_its_day = |date: Date| {
            let (month, day) = (date.month() as u32, date.day() as u32);
            let weekday =
                Weekday::from_days_from_sunday(date.weekday().to_sunday_zero_offset() as u32);
            pattern.month_match(month).unwrap_or(false)
                && pattern.day_match(date.year().into(), month, day, weekday).unwrap_or(false)
        };
        if !date(2001, 1, 1).series(1.day()).take(28 * 366).any(is_its_day) {
            return Err(node.error(NEVER));
        }
        Ok(Some(Repeat { line: line.to_owned(), zone: zone.unwrap_or("UTC").to_owned() }))
    }

    /// For a line that has no time to come, such as one for a year that is past.
    pub(crate) fn never() -> FieldError {
        Node::at(&serde_json::Value::Null, "/repeat").error(NEVER)
    }

    /// Its first time on or after a tick, if it has one.
    pub(crate) fn next(&self, from: Tick) -> Option<Tick> {
        let second = (from.micros() + 999_999).div_euclid(1_000_000);
        let from = Timestamp::from_second(second).ok()?.in_tz(&self.zone).ok()?;
        let found = cron(&self.line).ok()?.find_next_occurrence(&from, true).ok()?;
        Some(Tick::at_micros(found.timestamp().as_microsecond()))
    }
}
