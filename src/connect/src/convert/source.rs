//! Where rows come from: tables, files, and data that the client sent.

use std::collections::VecDeque;

use bytes::Bytes;
use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::buffer::Buffer;
use datafusion::arrow::datatypes::{Schema, SchemaRef};
use datafusion::arrow::ipc::reader::StreamDecoder;
use firesteel_sql::analyzer::Query;
use firesteel_sql::datasource::DataSource;
use firesteel_sql::error::{Result, SqlError};
use firesteel_sql::execution::local_relation;
use firesteel_sql::parser::parse_name;
use firesteel_sql::plan::{Plan, Shared};
use firesteel_sql::types::{Details, SparkType, StructField, import};
use parking_lot::Mutex;

use super::relation::frame_id;
use super::{Converter, types};
use crate::conf::LOCAL_RELATION_LIMIT;
use crate::error::{invalid_plan, needs_jvm, required};
use crate::proto::read::ReadType;
use crate::proto::relation::RelType;
use crate::proto::{self, Relation};

/// How many leaves a session keeps.
const KEPT_LEAVES: usize = 256;

/// The leaves that a session has used lately. A client sends its whole plan with each request, and a DataFrame's
/// files are to be listed, its schema inferred and its rows taken in only once.
#[derive(Default)]
pub(crate) struct Leaves(Mutex<VecDeque<(Relation, Plan)>>);

impl Leaves {
    fn get_or_make(&self, relation: &Relation, make: impl FnOnce() -> Result<Plan>) -> Result<Plan> {
        let position = |kept: &VecDeque<(Relation, Plan)>| kept.iter().position(|(known, _)| known == relation);
        let known = {
            let mut kept = self.0.lock();
            position(&kept).and_then(|at| kept.remove(at))
        };
        let (relation, plan) = match known {
            Some(known) => known,
            None => (relation.clone(), make()?),
        };
        let mut kept = self.0.lock();
        kept.push_front((relation, plan.clone()));
        kept.truncate(KEPT_LEAVES);
        Ok(plan)
    }
}

impl<'a> Converter<'a> {
    pub(super) fn leaf(&self, relation: &Relation) -> Result<Plan> {
        let make = || match &relation.rel_type {
            Some(RelType::Read(read)) => self.read(read),
            Some(RelType::LocalRelation(it)) => self.local(it.data.as_slice(), it.schema.as_deref()),
            Some(RelType::CachedLocalRelation(it)) => {
                let it: proto::LocalRelation = crate::codec::decode(self.cached(&it.hash)?)?;
                self.local(it.data.as_slice(), it.schema.as_deref())
            }
            Some(RelType::ChunkedCachedLocalRelation(it)) => self.chunked(it),
            _ => Err(invalid_plan("an operator stands where it cannot")),
        };
        // With no id, two DataFrames that read one path could not be told apart.
        if frame_id(relation).is_some() { self.session.leaves.get_or_make(relation, make) } else { make() }
    }

    fn read(&self, read: &proto::Read) -> Result<Plan> {
        if read.is_streaming {
            return Err(needs_jvm("streaming queries"));
        }
        match required(read.read_type.as_ref(), "what to read")? {
            ReadType::NamedTable(table) if table.options.is_empty() => {
                parse_name(&table.unparsed_identifier).map(Plan::Table)
            }
            ReadType::NamedTable(_) => Err(SqlError::unsupported("options for reading a table")),
            ReadType::DataSource(source) => {
                let conf = self.session.sql.conf();
                let format =
                    source.format.as_deref().or(conf.get_raw("spark.sql.sources.default")).unwrap_or("parquet");
                let schema =
                    source.schema.as_deref().filter(|text| !text.is_empty()).map(types::from_text).transpose()?;
                let schema = schema.map(|schema| types::columns(schema).0);
                let options: Vec<_> = source.options.clone().into_iter().collect();
                let files = DataSource::new(format, &options, &conf)?;
                Ok(Plan::Files(Shared::new(files.open(
                    &source.paths,
                    schema.as_deref(),
                    Some(self.session.sql.context()),
                )?)))
            }
        }
    }

    fn cached(&self, hash: &str) -> Result<Bytes> {
        self.session.artifacts.get(&format!("cache/{hash}"))
    }

    fn chunked(&self, relation: &proto::ChunkedCachedLocalRelation) -> Result<Plan> {
        let (limit, mut size, mut chunks) = (self.session.sql.conf().get(&LOCAL_RELATION_LIMIT)?, 0, Vec::new());
        for hash in &relation.data_hashes {
            let chunk = self.cached(hash)?;
            size += chunk.len() as u64;
            if size > limit {
                let message = format!("The data is larger than {}, {limit} bytes.", LOCAL_RELATION_LIMIT.key());
                return Err(SqlError::new("LOCAL_RELATION_SIZE_LIMIT_EXCEEDED", message));
            }
            chunks.push(chunk);
        }
        let schema = relation.schema_hash.as_deref().map(|hash| self.cached(hash)).transpose()?;
        let schema =
            schema.as_deref().map(str::from_utf8).transpose().map_err(|_| invalid_plan("a schema is not UTF-8"))?;
        self.local(&chunks, schema)
    }

    /// The rows in `streams`, which are Arrow's, with the names and types of `schema` if there is one.
    fn local(&self, streams: &[Bytes], schema: Option<&str>) -> Result<Plan> {
        let (mut arrow_schema, mut batches) = (None::<SchemaRef>, Vec::new());
        for stream in streams {
            let (mut decoder, mut buffer) = (StreamDecoder::new(), Buffer::from(stream.clone()));
            let invalid = |error| invalid_plan(format!("its local data is not an Arrow stream: {error}"));
            while !buffer.is_empty() {
                batches.extend(decoder.decode(&mut buffer).map_err(invalid)?.map(import).transpose()?);
            }
            decoder.finish().map_err(invalid)?;
            arrow_schema = decoder.schema();
        }
        let (fields, details) = match (schema, &arrow_schema) {
            (Some(text), _) => types::columns(types::from_text(text)?),
            (None, found) => columns_of(required(found.as_ref(), "the schema of its local data")?)?,
        };
        if let Some(batch) = batches.iter().find(|batch| batch.num_columns() != fields.len()) {
            return Err(invalid_plan(format!(
                "its local data has {} columns, not {}",
                batch.num_columns(),
                fields.len()
            )));
        }
        self.rows(fields, details, &batches)
    }

    /// Rows that the driver has, as a leaf.
    pub(super) fn rows(
        &self,
        schema: Vec<StructField>,
        details: Vec<Details>,
        batches: &[RecordBatch],
    ) -> Result<Plan> {
        let plan = local_relation(self.session.sql.context(), &schema, batches)?;
        Ok(Plan::Analyzed(Shared::new(Query { plan, schema, details })))
    }

    /// Runs the input, and keeps only its last rows as they pass.
    pub(super) fn tail(&mut self, tail: &'a proto::Tail) -> Result<Plan> {
        let wanted = usize::try_from(tail.limit).map_err(|_| {
            SqlError::new("INVALID_LIMIT_LIKE_EXPRESSION.IS_NEGATIVE", "The tail must not be negative.")
        })?;
        let input = self.input(&tail.input).and_then(|input| self.analyze(input))?;
        let (mut last, mut rows) = (VecDeque::<RecordBatch>::new(), 0);
        input.for_each_batch(|batch| {
            rows += batch.num_rows();
            last.push_back(batch);
            while let Some(first) = last.pop_front_if(|_| rows > wanted) {
                let surplus = first.num_rows().min(rows - wanted);
                rows -= surplus;
                if surplus < first.num_rows() {
                    last.push_front(first.slice(surplus, first.num_rows() - surplus));
                }
            }
            Ok(())
        })?;
        self.rows(input.schema().to_vec(), input.details().to_vec(), last.make_contiguous())
    }
}

pub(super) fn columns_of(schema: &Schema) -> Result<(Vec<StructField>, Vec<Details>)> {
    let column = |field: &datafusion::arrow::datatypes::FieldRef| {
        let data_type = SparkType::from_arrow(field.data_type())?;
        Ok((StructField { name: field.name().clone(), data_type }, types::arrow_details(field)))
    };
    schema.fields().iter().map(column).collect()
}
