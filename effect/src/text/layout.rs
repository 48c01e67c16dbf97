//! Shapes a text's lines, and gives their outlines as straight edges. The size of the font is 1.

use std::collections::BTreeSet;

use glam::{DVec2, dvec2};
use harfrust::{Buffer, Direction, ShapeOptions, ShaperFont};
use skrifa::instance::{LocationRef, Size};
use skrifa::outline::{DrawSettings, OutlinePen};
use skrifa::{GlyphId, MetadataProvider};
use unicode_bidi::ParagraphBidiInfo;
use unicode_segmentation::UnicodeSegmentation;

use super::Font;

const LINE_SPACING: f64 = 1.2;
/// The straight edges that a curve becomes.
const STEPS: u32 = 6;
/// No real font comes near these two. They bound the work that a damaged one can cause.
const MAX_EDGES: usize = 1 << 18;
const MAX_REACH: f64 = 16.0;

pub(super) type Edge = [DVec2; 2];

/// Each line is centred on x = 0. It also gives the characters that none of the fonts has.
pub(super) fn outline(text: &str, fonts: &[&Font]) -> (Vec<Edge>, BTreeSet<char>) {
    let (mut pen, mut missing) = (Pen::default(), BTreeSet::new());
    let maps = Vec::from_iter(fonts.iter().map(|font| font.tables().charmap()));
    let font_of = |cluster: &str| {
        let base = cluster.chars().next().unwrap_or_default();
        maps.iter().position(|it| it.map(base).is_some()).unwrap_or(0)
    };
    for (number, line) in text.lines().enumerate().filter(|it| !it.1.is_empty()) {
        // Tabs and the like have no glyphs, and some would end the paragraph.
        let line = line.replace(|it: char| it.is_control() || it == '\u{2029}', " ");
        let (first, mut cursor) = (pen.edges.len(), dvec2(0.0, -LINE_SPACING * number as f64));
        let (levels, runs) = ParagraphBidiInfo::new(&line, None).visual_runs(0..line.len());
        for run in runs {
            let is_leftward = levels[run.start].is_rtl();
            let clusters = Vec::from_iter(line[run].graphemes(true).map(|it| (font_of(it), it)));
            let mut stretches = Vec::from_iter(clusters.chunk_by(|a, b| a.0 == b.0));
            if is_leftward {
                stretches.reverse();
            }
            for stretch in stretches {
                let text = String::from_iter(stretch.iter().map(|it| it.1));
                missing.extend(pen.write((&text, is_leftward), fonts[stretch[0].0], &mut cursor));
            }
        }
        let points = pen.edges[first..].as_flattened_mut();
        let across = || points.iter().map(|it| it.x);
        let middle = across().fold(f64::MAX, f64::min).midpoint(across().fold(f64::MIN, f64::max));
        points.iter_mut().for_each(|point| point.x -= middle);
    }
    (pen.edges, missing)
}

#[derive(Default)]
struct Pen {
    edges: Vec<Edge>,
    /// Where the glyph stands, and the length of its font's unit.
    origin: DVec2,
    unit: f64,
    /// Where the contour began, and where it has got to.
    start: DVec2,
    last: DVec2,
}

impl Pen {
    /// Gives the characters that it left out.
    fn write(
        &mut self,
        (text, is_leftward): (&str, bool),
        font: &Font,
        cursor: &mut DVec2,
    ) -> Vec<char> {
        let (mut buffer, tables) = (Buffer::new(), font.tables());
        buffer.push_str(text);
        buffer.set_direction(if is_leftward {
            Direction::RightToLeft
        } else {
            Direction::LeftToRight
        });
        buffer.guess_segment_properties();
        if harfrust::shape(&ShaperFont::new(&font.shaping), &mut buffer, ShapeOptions::new())
            .is_err()
        {
            return text.chars().collect();
        }
        self.unit = 1.0 / f64::from(font.shaping.units_per_em());
        let (glyphs, map, mut missing) = (tables.outline_glyphs(), tables.charmap(), Vec::new());
        for (glyph, place) in buffer.glyph_infos().iter().zip(buffer.glyph_positions()) {
            if glyph.glyph_id == 0 {
                let rest = text.get(glyph.cluster as usize..).unwrap_or_default();
                missing.extend(rest.chars().find(|&it| map.map(it).is_none()));
                continue;
            }
            self.origin = *cursor + self.length(place.x_offset, place.y_offset);
            *cursor += self.length(place.x_advance, 0);
            let (before, settings) = (
                self.edges.len(),
                DrawSettings::unhinted(Size::unscaled(), LocationRef::default()),
            );
            if let Some(outline) =
                glyphs.get(GlyphId::new(glyph.glyph_id)).filter(|_| before < MAX_EDGES)
                && outline.draw(settings, self).is_err()
            {
                self.edges.truncate(before);
                missing.extend(text.get(glyph.cluster as usize..).and_then(|it| it.chars().next()));
            }
        }
        missing
    }

    fn length(&self, x: impl Into<f64>, y: impl Into<f64>) -> DVec2 {
        (dvec2(x.into(), y.into()) * self.unit)
            .clamp(DVec2::splat(-MAX_REACH), DVec2::splat(MAX_REACH))
    }

    fn point(&self, x: f32, y: f32) -> DVec2 {
        self.origin + self.length(x, y)
    }

    fn edge_to(&mut self, point: DVec2) {
        self.edges.push([std::mem::replace(&mut self.last, point), point]);
    }

    /// A Bézier curve, by repeated interpolation.
    fn curve<const N: usize>(&mut self, controls: [DVec2; N]) {
        for step in 1..=STEPS {
            let (mut points, share) = (controls, f64::from(step) / f64::from(STEPS));
            for index in (1..N).rev().flat_map(|left| 0..left) {
                points[index] = points[index] * (1.0 - share) + points[index + 1] * share;
            }
            self.edge_to(points[0]);
        }
    }
}

impl OutlinePen for Pen {
    fn move_to(&mut self, x: f32, y: f32) {
        self.start = self.point(x, y);
        self.last = self.start;
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.edge_to(self.point(x, y));
    }

    fn quad_to(&mut self, x0: f32, y0: f32, x: f32, y: f32) {
        self.curve([self.last, self.point(x0, y0), self.point(x, y)]);
    }

    fn curve_to(&mut self, x0: f32, y0: f32, x1: f32, y1: f32, x: f32, y: f32) {
        self.curve([self.last, self.point(x0, y0), self.point(x1, y1), self.point(x, y)]);
    }

    fn close(&mut self) {
        self.edge_to(self.start);
    }
}
