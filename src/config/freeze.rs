//! Times at which an environment takes no release.

use std::fmt;

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const DAY_MINUTES: i32 = 24 * 60;

/// A date range or a weekly window, by the wall clock of its time zone.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Freeze {
    /// The start: `2027-12-20`, `2027-12-20 18:00`, or for every week `Fri` or `Fri 16:00`.
    from: String,
    /// The end, in the same form. A day without a time is frozen to its end.
    until: String,
    /// An IANA name such as `Europe/Berlin`. The default is UTC.
    time_zone: Option<String>,
    /// Shown to whoever runs into the freeze.
    reason: Option<String>,
    /// Lets a release through whose `override` input gives a reason. It still needs its approval.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    overridable: bool,
}

/// The times of a freeze, parsed.
enum FrozenPeriod {
    Dates(Timestamp, Timestamp),
    /// Minutes since Monday 00:00. It wraps over Sunday night when the end comes first.
    Weekly(i32, i32, TimeZone),
}

impl Freeze {
    /// Says whether the freeze is in force at `moment`. One that cannot be read always is, so that it fails closed.
    pub fn covers(&self, moment: Timestamp) -> bool {
        match self.window() {
            Ok(FrozenPeriod::Dates(from, until)) => (from..until).contains(&moment),
            Ok(FrozenPeriod::Weekly(from, until, zone)) => {
                let local = zone.to_datetime(moment);
                let now = minute_of_week(local.weekday().to_monday_zero_offset().into(), local.time());
                if from < until { (from..until).contains(&now) } else { now >= from || now < until }
            }
            Err(_) => true,
        }
    }

    pub fn is_overridable(&self) -> bool {
        self.overridable
    }

    pub(super) fn check(&self) -> Result<(), String> {
        self.window().map(drop)
    }

    fn window(&self) -> Result<FrozenPeriod, String> {
        let zone = match &self.time_zone {
            None => TimeZone::UTC,
            Some(name) => TimeZone::get(name)
                .map_err(|_| format!("unknown time zone {name:?}; use an IANA name such as Europe/Berlin"))?,
        };
        match (weekly(&self.from, false), weekly(&self.until, true)) {
            (Some(from), Some(until)) if from != until || !self.until.contains(':') => {
                Ok(FrozenPeriod::Weekly(from, until, zone))
            }
            (Some(_), Some(_)) => Err("`from` and `until` are the same moment; move one of them".into()),
            _ => match (dated(&self.from, false, &zone)?, dated(&self.until, true, &zone)?) {
                (from, until) if from < until => Ok(FrozenPeriod::Dates(from, until)),
                _ => Err("`until` must come after `from`".into()),
            },
        }
    }
}

impl fmt::Display for Freeze {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "from {} until {} ({})", self.from, self.until, self.time_zone.as_deref().unwrap_or("UTC"))?;
        match &self.reason {
            Some(reason) => write!(out, ": {reason}"),
            None => Ok(()),
        }
    }
}

fn minute_of_week(day: i32, time: Time) -> i32 {
    day * DAY_MINUTES + i32::from(time.hour()) * 60 + i32::from(time.minute())
}

/// Reads `Fri` or `Fri 16:00` as minutes since Monday 00:00. As an end, a day without a time lasts to its midnight.
fn weekly(text: &str, is_end: bool) -> Option<i32> {
    let (day, time) = text.split_once(' ').map_or((text, None), |(day, time)| (day, Some(time.trim())));
    let day = day.to_lowercase();
    let (index, _) = (0..).zip(WEEKDAYS).find(|(_, name)| day.len() >= 3 && name.starts_with(&day))?;
    Some(match time {
        Some(time) => minute_of_week(index, Time::strptime("%H:%M", time).ok()?),
        None => (index + i32::from(is_end)) * DAY_MINUTES,
    })
}

fn dated(text: &str, is_end: bool, zone: &TimeZone) -> Result<Timestamp, String> {
    let local = match Date::strptime("%Y-%m-%d", text) {
        Ok(day) if is_end => day.tomorrow().map(DateTime::from),
        Ok(day) => Ok(day.into()),
        Err(_) => DateTime::strptime("%Y-%m-%d %H:%M", text.replace('T', " ")),
    };
    // Where the clocks change, take the reading that makes the freeze longer.
    local
        .map(|local| zone.to_ambiguous_timestamp(local))
        .and_then(|moment| if is_end { moment.later() } else { moment.earlier() })
        .map_err(|_| {
            format!("cannot read {text:?}; write both ends as 2027-12-20 or 2027-12-20 18:00, or as Fri 16:00")
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn berlin(from: &str, until: &str) -> Freeze {
        Freeze {
            from: from.into(),
            until: until.into(),
            time_zone: Some("Europe/Berlin".into()),
            reason: None,
            overridable: false,
        }
    }

    /// The freeze starts and ends exactly at these moments.
    #[track_caller]
    fn assert_spans(freeze: &Freeze, start: &str, end: &str) {
        let second = jiff::SignedDuration::from_secs(1);
        let [start, end] = [start, end].map(|moment| moment.parse::<Timestamp>().unwrap());
        assert_eq!([start - second, start, end - second, end].map(|it| freeze.covers(it)), [false, true, true, false]);
    }

    #[test]
    fn a_weekend_follows_the_wall_clock_through_both_changes() {
        let weekend = berlin("Fri 16:00", "Monday 08:00");
        assert_spans(&weekend, "2027-03-26T15:00Z", "2027-03-29T06:00Z");
        assert_spans(&weekend, "2027-10-29T14:00Z", "2027-11-01T07:00Z");
    }

    #[test]
    fn a_whole_day_may_have_23_or_25_hours() {
        assert_spans(&berlin("2027-03-28", "2027-03-28"), "2027-03-27T23:00Z", "2027-03-28T22:00Z");
        assert_spans(&berlin("Sun", "Sun"), "2027-10-30T22:00Z", "2027-10-31T23:00Z");
    }

    #[test]
    fn a_time_that_is_skipped_or_repeated_makes_the_freeze_longer() {
        assert_spans(&berlin("2027-03-28 02:15", "2027-03-28 02:45"), "2027-03-28T00:15Z", "2027-03-28T01:45Z");
        assert_spans(&berlin("2027-10-31 02:15", "2027-10-31T02:45"), "2027-10-31T00:15Z", "2027-10-31T01:45Z");
    }

    #[test]
    fn a_window_that_cannot_be_read_is_refused_and_counts_as_in_force() {
        for freeze in [berlin("Fri", "2027-01-01"), berlin("2027-02-01", "2027-01-01"), berlin("Fri 9:00", "Fri 09:00")]
        {
            assert!(freeze.check().is_err() && freeze.covers(Timestamp::UNIX_EPOCH), "{freeze}");
        }
    }
}
