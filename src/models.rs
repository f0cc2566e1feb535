//! `rw train` and `rw predict`.

use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::PossibleValuesParser;
use rw_driver::{Blame, Error, Options, printable, report, with_progress_bar};
use rw_models::{Model, Module, Request, Training};

use crate::arguments::{Results, Running};
use crate::json_line;
use crate::output::{Output, write};

#[derive(Args)]
pub struct Train {
    /// The kind of model
    #[arg(value_parser = PossibleValuesParser::new(Module::names()))]
    model: String,
    /// The column to predict; kmeans, pca and chow_liu have none
    #[arg(long, value_name = "COLUMN")]
    label: Option<String>,
    /// The tables to join [default: all that can be linked]
    #[arg(long = "tables", value_name = "A,B", value_delimiter = ',')]
    joined: Vec<String>,
    /// Two columns to join on; repeat it for a key of several columns [default: found from shared names]
    #[arg(long, value_name = "A.x=B.y", value_parser = crate::arguments::assignment)]
    on: Vec<(String, String)>,
    /// The columns to learn from [default: all but keys, identifiers and those that are mostly missing]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    features: Vec<String>,
    /// Columns not to learn from
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    exclude: Vec<String>,
    /// The share of the rows to hold out, and measure the model on
    #[arg(long, value_name = "F", default_value_t = 0.0)]
    test_fraction: f64,
    /// Write the model to this file, whole or not at all
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Also write the summary as a web page, with plots
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// End standard error with the seconds spent in each phase, as JSON
    #[arg(long)]
    timings: bool,
    #[command(flatten)]
    running: Running,
}

#[derive(Args)]
pub struct Predict {
    /// A file from `rw train -o`
    model: PathBuf,
    #[command(flatten)]
    running: Running,
    #[command(flatten)]
    results: Results,
}

pub fn train(arguments: &Train) -> Result<(), Error> {
    let options = arguments.running.options();
    let request = Request {
        module: arguments.model.clone(),
        label: arguments.label.clone(),
        tables: arguments.joined.clone(),
        on: arguments.on.clone(),
        features: arguments.features.clone(),
        exclude: arguments.exclude.clone(),
        test_fraction: arguments.test_fraction,
        settings: options.params.clone(),
    };
    let options = Options { params: Vec::new(), ..options };
    let [model_file, page] = [&arguments.output, &arguments.report]
        .map(|file| file.as_deref().map(|file| Output::open(Some(file))).transpose());
    let (model_file, page) = (model_file?, page?);
    // A file that goes to standard output has it to itself.
    let is_taken = [&arguments.output, &arguments.report].into_iter().flatten().any(|file| file == "-");
    let say = |text: String| {
        if is_taken {
            report(&printable(&text));
            return Ok(());
        }
        write(&printable(&text), None)
    };

    let training = with_progress_bar(&options.control, || Training::prepare(&request, &options))?;
    let mut in_use = files_of(&training.tables(), &options);
    for file in [&arguments.output, &arguments.report].into_iter().flatten() {
        refuse_to_replace(file, &in_use)?;
        in_use.push((file.clone(), "the model".into()));
    }
    say(training.survey().to_string())?;
    let fitted = with_progress_bar(&options.control, || training.fit())?;
    if let Some(file) = model_file {
        file.write(|out| fitted.model.write(out))?;
    }
    say(format!("\n{}", fitted.summary))?;
    if let Some(file) = page {
        file.write(|out| out.write_all(training.page(&fitted).as_bytes()))?;
    }
    if arguments.timings {
        report(&json_line(&fitted.timings));
    }
    Ok(())
}

pub fn predict(arguments: &Predict) -> Result<(), Error> {
    let (options, encoding) = (arguments.running.options(), arguments.results.encoding()?);
    if !options.params.is_empty() {
        let help = "give `--set` to `rw train`".into();
        return Err(Error::new(Blame::Call, "a trained model has nothing to set", Some(help)));
    }
    let output = Output::open(arguments.results.output.file.as_deref())?.suiting(encoding)?;
    let model = Model::open(&arguments.model)?;
    if let Some(file) = &arguments.results.output.file {
        let mut in_use = files_of(&model.tables(), &options);
        in_use.push((arguments.model.clone(), "the model".into()));
        refuse_to_replace(file, &in_use)?;
    }
    let predicted = with_progress_bar(&options.control, || model.predict(&options))?;
    output.write(|out| encoding.write(&predicted.rows.value, &predicted.rows.ty, out))?;
    predicted.notes.iter().for_each(|note| report(&printable(&format!("Note: {note}\n"))));
    if arguments.results.timings {
        report(&json_line(&predicted.rows.timings));
    }
    Ok(())
}

/// Each with the words for what it holds.
fn files_of(tables: &[String], options: &Options) -> Vec<(PathBuf, String)> {
    tables.iter().filter_map(|name| Some((options.locations.find(name).ok()?, format!("the table `{name}`")))).collect()
}

fn refuse_to_replace(output: &Path, in_use: &[(PathBuf, String)]) -> Result<(), Error> {
    // A stream or a device holds nothing to lose, and a file that is not yet written is known by its folder.
    let place = |file: &Path| match file.canonicalize() {
        _ if file == "-" => None,
        Ok(place) => Some(place).filter(|place| place.is_file()),
        Err(_) => Some(std::path::absolute(file).ok()?.parent()?.canonicalize().ok()?.join(file.file_name()?)),
    };
    let clash = place(output).and_then(|own| in_use.iter().find(|(file, _)| place(file).as_ref() == Some(&own)));
    clash.map_or(Ok(()), |(_, contents)| {
        let message = format!("writing to {} would replace {contents}", output.display());
        Err(Error::new(Blame::Call, message, Some("name another file".into())))
    })
}
