//! Text for a terminal: wrapped prose, aligned tables, colour. Whatever goes
//! in is made printable.

use std::fmt::Write;

use annotate_snippets::renderer::{AnsiColor, Style};
use textwrap::core::display_width;
use textwrap::{Options, WordSplitter};

use crate::text::{printable, without_ci_commands};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const RED: Style = AnsiColor::Red.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();

#[derive(Clone, Copy)]
pub struct Terminal {
    pub width: usize,
    pub has_colour: bool,
}

impl Terminal {
    /// For a pipe or a file.
    pub const NONE: Self = Self { width: 80, has_colour: false };

    /// Lines break only at spaces, so that a name can still be searched for.
    pub fn wrap(self, text: &str, first: &str, rest: &str) -> String {
        if first.len() + text.len() < self.width && !text.contains('\n') {
            return [first, text.trim_end_matches(' ')].concat();
        }
        let options = Options::new(self.width).initial_indent(first).subsequent_indent(rest);
        textwrap::fill(text, options.break_words(false).word_splitter(WordSplitter::NoHyphenation))
    }
}

pub struct Page {
    pub terminal: Terminal,
    pub(super) text: String,
}

impl Page {
    pub fn new(terminal: Terminal) -> Self {
        Self { terminal, text: String::new() }
    }

    pub fn finish(self) -> String {
        without_ci_commands(&self.text)
    }

    /// One line, never wrapped.
    pub fn line(&mut self, style: Style, text: &str) {
        self.styled(style, &printable(text));
    }

    /// Prose after `label`, with further lines indented to match.
    pub fn paragraph(&mut self, style: Style, label: &str, text: &str) {
        let label = printable(label);
        self.styled(style, &self.terminal.wrap(&printable(text), &label, &" ".repeat(display_width(&label))));
    }

    /// One line of a list of labelled facts.
    pub fn field(&mut self, label: &str, text: &str) {
        self.paragraph(PLAIN, &format!("  {label:<13}"), text);
    }

    /// A blank line, unless the page is empty or ends with one.
    pub fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    pub fn heading(&mut self, text: &str) {
        self.gap();
        self.line(BOLD, text);
    }

    pub fn table<const N: usize>(
        &mut self,
        indent: &str,
        header: [&str; N],
        rows: impl IntoIterator<Item = (Style, [String; N])>,
    ) {
        let rows =
            rows.into_iter().map(|(style, cells)| (style, cells.map(|cell| printable(&cell).into_owned())));
        let rows: Vec<_> = std::iter::once((BOLD, header.map(str::to_owned))).chain(rows).collect();
        // One absurd name must not pad every other row.
        let widest = |column: usize| {
            rows.iter().map(|(_, cells)| display_width(&cells[column])).filter(|&width| width <= 100).max()
        };
        let widths: [usize; N] = std::array::from_fn(|column| widest(column).unwrap_or_default());
        for (style, cells) in rows {
            let mut line = indent.to_owned();
            for (cell, width) in cells.iter().zip(widths) {
                line += cell;
                line.extend(std::iter::repeat_n(' ', width.saturating_sub(display_width(cell)) + 2));
            }
            self.styled(style, line.trim_end());
        }
    }

    fn styled(&mut self, style: Style, text: &str) {
        let style = if self.terminal.has_colour { style } else { PLAIN };
        let _ = writeln!(self.text, "{style}{text}{style:#}");
    }
}
