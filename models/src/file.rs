//! The model file.

use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::Arc;

use rw_driver::{Blame, Error};
use rw_ir::Value;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::database::elements;
use crate::description::{Description, Kind};
use crate::part::Shape;
use crate::words::wrong_data;

const FORMAT: &str = "rw model";
const VERSION: u64 = 1;

#[derive(Clone, Debug)]
pub struct Model {
    pub(crate) description: Description,
    pub(crate) shape: Shape,
    /// What the module's `fit` gave.
    pub(crate) value: Value,
}

/// What every version has.
#[derive(Deserialize)]
struct Header {
    format: Option<Json>,
    version: Option<u64>,
}

#[derive(Serialize, Deserialize)]
struct Contents {
    format: String,
    version: u64,
    /// The CRC-32 of the compact form of the file with 0 here. A file may be laid out anew, but not changed.
    checksum: u32,
    description: Description,
    shape: Shape,
    model: Json,
}

impl Model {
    pub fn description(&self) -> &Description {
        &self.description
    }

    pub fn write(&self, out: impl Write) -> io::Result<()> {
        let mut out = BufWriter::new(out);
        serde_json::to_writer(&mut out, &self.contents()?)?;
        writeln!(out)?;
        out.flush()
    }

    fn contents(&self) -> serde_json::Result<Contents> {
        let (description, shape, model) =
            (self.description.clone(), self.shape.clone(), encoded(&self.value, &self.shape, true));
        let contents = Contents { format: FORMAT.into(), version: VERSION, checksum: 0, description, shape, model };
        let mut sum = flate2::Crc::new();
        sum.update(&serde_json::to_vec(&contents)?);
        Ok(Contents { checksum: sum.sum(), ..contents })
    }

    pub fn open(path: &Path) -> Result<Model, Error> {
        let name = path.display().to_string();
        let unreadable = |cause| Error::new(Blame::Call, format!("cannot read the model {name}: {cause}"), None);
        Model::read(&std::fs::read(path).and_then(rw_data::decompressed).map_err(unreadable)?, &name)
    }

    /// `name` is for messages.
    pub fn read(bytes: &[u8], name: &str) -> Result<Model, Error> {
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        let foreign = || wrong_data(format!("{name} is not an rw model"), "`rw train -o FILE` writes one");
        let damaged = |cause: &dyn std::fmt::Display| {
            wrong_data(format!("the model {name} is damaged: {cause}"), "copy it again, or train it again")
        };
        let header: Header = serde_json::from_str(&text)
            .map_err(|cause| if text.contains(FORMAT) { damaged(&cause) } else { foreign() })?;
        match header {
            Header { format, .. } if format != Some(json!(FORMAT)) => return Err(foreign()),
            Header { version: Some(version), .. } if version > VERSION => {
                let message =
                    format!("the model {name} has format version {version}, and this rw reads up to {VERSION}");
                return Err(wrong_data(message, "use a newer rw, or train it again"));
            }
            Header { version: Some(VERSION), .. } => {}
            Header { .. } => return Err(damaged(&"it has no known version")),
        }
        let Contents { checksum, description, shape, model, .. } =
            serde_json::from_str(&text).map_err(|cause| damaged(&cause))?;
        let value = decoded(&model, &shape).ok_or_else(|| damaged(&"its values do not fit their shape"))?;
        let model = Model { description, shape, value };
        if model.description.tables.is_empty()
            || model.contents().map_err(|cause| damaged(&cause))?.checksum != checksum
        {
            return Err(damaged(&"it has changed since it was written"));
        }
        Ok(model)
    }
}

/// A record in a list is a row without names, which keeps a forest small. Dates and timestamps are their counts.
fn encoded(value: &Value, shape: &Shape, has_names: bool) -> Json {
    let parts = elements(value).iter();
    match (value, shape) {
        (Value::Bool(truth), _) => json!(truth),
        (Value::Int(int), _) => json!(int),
        (Value::Real(real), _) if real.is_finite() => json!(real),
        (Value::Real(real), _) => json!(rw_ir::print::real(*real)),
        (Value::Text(text), _) => json!(text),
        (Value::Dict(entries), Shape::Dict(keys, values)) => entries
            .iter()
            .map(|(key, value)| Json::Array(vec![encoded(key, keys, true), encoded(value, values, true)]))
            .collect(),
        (_, Shape::Record(fields)) if has_names => {
            fields.iter().zip(parts).map(|((name, shape), part)| (name, encoded(part, shape, true))).collect()
        }
        (_, Shape::Keyed(keys, shape)) => {
            keys.iter().zip(parts).map(|(key, part)| (key, encoded(part, shape, true))).collect()
        }
        (_, Shape::List(shape)) => parts.map(|part| encoded(part, shape, false)).collect(),
        _ => parts.zip(shape.fields()).map(|(part, shape)| encoded(part, shape, true)).collect(),
    }
}

fn decoded(json: &Json, shape: &Shape) -> Option<Value> {
    let list = |parts: Option<Vec<Value>>| parts.map(|parts| Value::List(Arc::new(parts)));
    match (json, shape) {
        (Json::Bool(truth), Shape::Scalar(Kind::Bool)) => Some(Value::Bool(*truth)),
        (Json::Number(number), Shape::Scalar(Kind::Real)) => number.as_f64().map(Value::Real),
        (Json::String(text), Shape::Scalar(Kind::Real)) => text.parse().ok().map(Value::Real),
        (Json::Number(number), Shape::Scalar(Kind::Int | Kind::Date | Kind::Timestamp)) => {
            number.as_i64().map(Value::Int)
        }
        (Json::String(text), Shape::Scalar(Kind::String)) => Some(Value::Text(text.as_str().into())),
        (Json::Array(entries), Shape::Dict(keys, values)) => {
            let entry = |entry: &Json| Some((decoded(entry.get(0)?, keys)?, decoded(entry.get(1)?, values)?));
            Some(Value::Dict(Arc::new(entries.iter().map(entry).collect::<Option<_>>()?)))
        }
        (Json::Object(named), Shape::Record(fields)) => fields
            .iter()
            .map(|(name, shape)| decoded(named.get(name)?, shape))
            .collect::<Option<_>>()
            .map(Value::Fields),
        (Json::Object(named), Shape::Keyed(keys, shape)) => {
            list(keys.iter().map(|key| decoded(named.get(key)?, shape)).collect())
        }
        (Json::Array(parts), Shape::List(shape)) => list(parts.iter().map(|part| decoded(part, shape)).collect()),
        (Json::Array(parts), Shape::Record(_) | Shape::Tuple(_)) => {
            let fields = shape.fields().into_iter().enumerate();
            fields.map(|(at, shape)| decoded(parts.get(at)?, shape)).collect::<Option<_>>().map(Value::Fields)
        }
        _ => None,
    }
}
