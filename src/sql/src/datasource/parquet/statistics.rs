//! What a footer says of the values in each row group, in the types of the table.

use std::collections::HashSet;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, BooleanArray, UInt64Array};
use datafusion::common::pruning::PruningStatistics;
use datafusion::common::{Column, ScalarValue};
use datafusion::parquet::arrow::arrow_reader::ArrowReaderMetadata;
use datafusion::parquet::arrow::arrow_reader::statistics::StatisticsConverter;
use datafusion::parquet::basic::{ColumnOrder, SortOrder, Type as PhysicalType};
use datafusion::parquet::errors::Result as ParquetResult;
use datafusion::parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};
use datafusion::parquet::file::statistics::Statistics;

use super::read::Stored;

pub(super) struct RowGroupStatistics<'a> {
    pub(super) decoding: &'a ArrowReaderMetadata,
    pub(super) columns: &'a [Option<Stored>],
}

impl RowGroupStatistics<'_> {
    fn groups(&self) -> &[RowGroupMetaData] {
        self.decoding.metadata().row_groups()
    }

    fn find(&self, column: &Column) -> Option<(&Stored, StatisticsConverter<'_>)> {
        let stored = self.columns.iter().flatten().find(|stored| stored.conversion.column.name == column.name)?;
        let leaves = self.decoding.parquet_schema();
        let leaf = (0..leaves.num_columns()).find(|&leaf| leaves.get_column_root_idx(leaf) == stored.root)?;
        let converter = StatisticsConverter::from_column_index(leaf, self.decoding.schema().field(stored.root), leaves);
        Some((stored, converter.ok()?.with_missing_null_counts_as_zero(false)))
    }

    /// Old writers ordered all values as signed numbers, and INT96 has no order.
    fn has_bounds(&self, leaf: usize) -> bool {
        let column = self.decoding.parquet_schema().column(leaf);
        let order = self.decoding.metadata().file_metadata().column_orders().and_then(|orders| orders.get(leaf));
        let is_old =
            |group: &RowGroupMetaData| group.column(leaf).statistics().is_some_and(|it| it.is_min_max_deprecated());
        match (column.physical_type(), column.sort_order()) {
            (PhysicalType::INT96, _) | (_, SortOrder::UNDEFINED) => false,
            (PhysicalType::INT32 | PhysicalType::INT64, SortOrder::SIGNED) => true,
            _ => matches!(order, Some(ColumnOrder::TYPE_DEFINED_ORDER(_))) && !self.groups().iter().any(is_old),
        }
    }

    /// Every conversion keeps the order of values, so it takes bounds to bounds.
    fn bounds(
        &self,
        column: &Column,
        read: impl FnOnce(&StatisticsConverter) -> ParquetResult<ArrayRef>,
    ) -> Option<ArrayRef> {
        let (stored, converter) = self.find(column)?;
        converter.parquet_column_index().filter(|&leaf| self.has_bounds(leaf))?;
        stored.conversion.apply(&read(&converter).ok()?).ok()
    }
}

impl PruningStatistics for RowGroupStatistics<'_> {
    fn min_values(&self, column: &Column) -> Option<ArrayRef> {
        self.bounds(column, |converter| converter.row_group_mins(self.groups()))
    }

    fn max_values(&self, column: &Column) -> Option<ArrayRef> {
        self.bounds(column, |converter| converter.row_group_maxes(self.groups()))
    }

    fn num_containers(&self) -> usize {
        self.groups().len()
    }

    fn null_counts(&self, column: &Column) -> Option<ArrayRef> {
        Some(Arc::new(self.find(column)?.1.row_group_null_counts(self.groups()).ok()?))
    }

    fn row_counts(&self) -> Option<ArrayRef> {
        Some(Arc::new(self.groups().iter().map(|group| u64::try_from(group.num_rows()).ok()).collect::<UInt64Array>()))
    }

    fn contained(&self, _: &Column, _: &HashSet<ScalarValue>) -> Option<BooleanArray> {
        None
    }
}

/// The least and the greatest number in each column at the top that holds integers.
pub(super) fn integer_ranges(file: &ParquetMetaData) -> Vec<(String, (f64, f64))> {
    let range = |leaf: usize, group: &RowGroupMetaData| match group.columns().get(leaf)?.statistics()? {
        Statistics::Int32(of) => Some((f64::from(*of.min_opt()?), f64::from(*of.max_opt()?))),
        Statistics::Int64(of) => Some((*of.min_opt()? as f64, *of.max_opt()? as f64)),
        _ => None,
    };
    let leaves = file.file_metadata().schema_descr().columns().iter().enumerate();
    let ranges = leaves.filter(|(_, column)| column.path().parts().len() == 1).filter_map(|(leaf, column)| {
        let ranges = file.row_groups().iter().filter_map(|group| range(leaf, group));
        let whole = ranges.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).filter(|(least, greatest)| least <= greatest)?;
        Some((column.name().to_owned(), whole))
    });
    ranges.collect()
}
