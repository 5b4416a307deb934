//! The tables of TPC-DS, as Parquet files.

use std::path::Path;

use anyhow::{Result, ensure};
use tpcdsgen::config::SessionBuilder;
use tpcdsgen_arrow::*;

use crate::data::{Rows, write_all};

/// Writes every table that the queries read into `dir`, as `NAME.parquet`.
pub fn generate_tpcds(dir: &Path, scale: f64) -> Result<()> {
    ensure!((0.01..=100_000.0).contains(&scale), "scale factor {scale} is not between 0.01 and 100000");
    let session = SessionBuilder::new().with_scale_factor(scale).build()?;
    macro_rules! tables {
        ($($name:ident: $rows:ident),*) => { [$((stringify!($name), Box::new($rows::new(session.clone())) as Rows)),*] };
    }
    write_all(
        dir,
        tables!(
            call_center: CallCenterArrow, catalog_page: CatalogPageArrow, catalog_returns: CatalogReturnsArrow,
            catalog_sales: CatalogSalesArrow, customer: CustomerArrow, customer_address: CustomerAddressArrow,
            customer_demographics: CustomerDemographicsArrow, date_dim: DateDimArrow,
            household_demographics: HouseholdDemographicsArrow, income_band: IncomeBandArrow,
            inventory: InventoryArrow, item: ItemArrow, promotion: PromotionArrow, reason: ReasonArrow,
            ship_mode: ShipModeArrow, store: StoreArrow, store_returns: StoreReturnsArrow, store_sales: StoreSalesArrow,
            time_dim: TimeDimArrow, warehouse: WarehouseArrow, web_page: WebPageArrow, web_returns: WebReturnsArrow,
            web_sales: WebSalesArrow, web_site: WebSiteArrow
        ),
    )
}
