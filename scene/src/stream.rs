//! What a scene puts out: events for viewers and notices for event streams.

use std::collections::BTreeMap;
use std::mem;

use sparkcast_effect::Compiled;
use sparkcast_protocol::{Audience, Event, Tick, Timeline};

use crate::Notice;

#[derive(Debug, Default)]
pub(crate) struct Stream {
    /// With every event so far applied, just as a viewer's will be.
    pub timeline: Timeline,
    /// Set while a log is read again, when nobody can be listening.
    pub is_muted: bool,
    /// Waking and sleeping are told from this tick on. They are most of a busy scene's work, so it
    /// is [`Tick::NEVER`] while nobody follows the notices.
    pub followed_from: Tick,
    /// Whether a lease has run out since the log's last entry.
    pub has_lapses: bool,
    events: Vec<(Audience, Event)>,
    /// Decided, and waiting for their ticks to come.
    notices: BTreeMap<Tick, Vec<Notice>>,
}

impl Stream {
    /// An event about an emitter is for that one's audience.
    pub fn publish(&mut self, mut event: Event) {
        let audience = match &mut event {
            Event::Created { audience, .. } => audience.clone(),
            event => {
                event.emitter_mut().map(|it| self.timeline.audience_of(*it)).unwrap_or_default()
            }
        };
        self.publish_to(audience, event);
    }

    fn publish_to(&mut self, audience: Audience, event: Event) {
        if !self.is_muted {
            self.events.push((audience, event.clone()));
        }
        self.timeline.apply(event);
    }

    /// Sends a program to an audience, unless all of those have it.
    pub fn introduce(&mut self, Compiled { hash, template, .. }: &Compiled, audience: Audience) {
        if !self.timeline.is_known_to(&audience, hash) {
            self.publish_to(
                audience,
                Event::Program { hash: hash.clone(), program: template.with_steps(&[]) },
            );
        }
    }

    pub fn has_events(&self) -> bool {
        !self.events.is_empty()
    }

    pub fn take_events(&mut self) -> Vec<(Audience, Event)> {
        mem::take(&mut self.events)
    }

    pub fn notify(&mut self, notice: Notice) {
        if !self.is_muted {
            self.notices.entry(notice.tick).or_default().push(notice);
        }
    }

    pub fn next_notice(&self) -> Option<Tick> {
        self.notices.keys().next().copied()
    }

    /// The notices up to and including `tick`, in order.
    pub fn take_notices(&mut self, tick: Tick) -> Vec<Notice> {
        let later = self.notices.split_off(&(tick + 1));
        mem::replace(&mut self.notices, later).into_values().flatten().collect()
    }
}
