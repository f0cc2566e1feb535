//! The options that say how text tables are written.

use clap::Args;
use rw_driver::Setting;

const HEADING: &str = "Text tables (with NAME for one table, otherwise for all)";

/// A setting, and the one table that it is for.
type Scoped = (Option<String>, Setting);

#[derive(Args)]
pub struct Reading {
    /// What separates cells, such as `;` or `tab` [default: as the header shows]
    #[arg(long, value_name = "[NAME=]SIGN", value_parser = scoped(Setting::delimiter))]
    #[arg(help_heading = HEADING)]
    delimiter: Vec<Scoped>,
    /// The decimal mark, `.` or `,`, in numbers such as 1,234
    #[arg(long, value_name = "[NAME=]SIGN", value_parser = scoped(Setting::decimal))]
    #[arg(help_heading = HEADING)]
    decimal: Vec<Scoped>,
    /// How dates are written, such as %d/%m/%Y
    #[arg(long, value_name = "[NAME=]PATTERN", value_parser = scoped(Setting::date_format))]
    #[arg(help_heading = HEADING)]
    date_format: Vec<Scoped>,
    /// The encoding of files with no byte-order mark, such as windows-1252 [default: utf-8]
    #[arg(long, value_name = "[NAME=]ENCODING", value_parser = scoped(Setting::encoding))]
    #[arg(help_heading = HEADING)]
    encoding: Vec<Scoped>,
    /// How many lines are above the header
    #[arg(long, value_name = "[NAME=]N", value_parser = scoped(|text| lines(text).map(Setting::SkipRows)))]
    #[arg(help_heading = HEADING)]
    skip_rows: Vec<Scoped>,
    /// How many lines, such as units, are between the header and the data
    #[arg(long, value_name = "[NAME=]N", value_parser = scoped(|text| lines(text).map(Setting::SkipAfterHeader)))]
    #[arg(help_heading = HEADING)]
    skip_after_header: Vec<Scoped>,
    /// How many lines, such as totals, are below the data
    #[arg(long, value_name = "[NAME=]N", value_parser = scoped(|text| lines(text).map(Setting::SkipFooter)))]
    #[arg(help_heading = HEADING)]
    skip_footer: Vec<Scoped>,
    /// The first line is data, and the columns are column1, column2 and so on
    #[arg(long, value_name = "NAME", num_args = 0..=1, require_equals = true, default_missing_value = "")]
    #[arg(help_heading = HEADING)]
    no_header: Vec<String>,
}

impl Reading {
    pub fn settings(&self) -> Vec<Scoped> {
        let spelling = [&self.delimiter, &self.decimal, &self.date_format, &self.encoding];
        let skipped = [&self.skip_rows, &self.skip_after_header, &self.skip_footer];
        let headless = self.no_header.iter().map(|name| ((!name.is_empty()).then(|| name.clone()), Setting::NoHeader));
        spelling.into_iter().chain(skipped).flatten().cloned().chain(headless).collect()
    }
}

type Parsed<T> = Result<T, &'static str>;

fn scoped(parse: fn(&str) -> Parsed<Setting>) -> impl Fn(&str) -> Parsed<Scoped> + Clone {
    move |text| match text.split_once('=').filter(|(name, _)| !name.is_empty() && !name.contains('%')) {
        Some((name, value)) => Ok((Some(name.trim().to_owned()), parse(value)?)),
        None => Ok((None, parse(text)?)),
    }
}

fn lines(text: &str) -> Parsed<usize> {
    text.parse().map_err(|_| "expected a whole number of lines")
}
