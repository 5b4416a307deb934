//! Statements: queries, and the commands that SQL text and `DataFrameWriter` both come down to.

use super::{Definition, Expr, Plan};
use crate::types::StructField;

/// The parts of a name, such as `sales.orders`.
pub type Name = Vec<String>;

/// Options or properties, in the order in which they were given.
pub type Properties = Vec<(String, String)>;

/// `PARTITION (column [= value], ...)`
pub type PartitionSpec = Vec<(String, Option<Expr>)>;

/// One statement of a script.
#[derive(Clone, Debug, PartialEq)]
pub enum Statement {
    Query(Plan),
    /// `SET key=value`, or with no value `SET key`, which shows it.
    Set {
        key: String,
        value: Option<String>,
    },
    /// `RESET key`, or with no key `RESET`.
    Reset {
        key: Option<String>,
    },
    CreateDatabase {
        name: Name,
        if_not_exists: bool,
        comment: Option<String>,
        location: Option<String>,
    },
    DropDatabase {
        name: Name,
        if_exists: bool,
        cascade: bool,
    },
    Use(Name),
    CreateTable(Box<CreateTable>),
    DropTable {
        name: Name,
        if_exists: bool,
    },
    CreateView(Box<CreateView>),
    DropView {
        name: Name,
        if_exists: bool,
    },
    Insert(Box<Insert>),
    Save(Box<Save>),
    Truncate {
        table: Name,
        partition: PartitionSpec,
    },
    RefreshTable(Name),
    RefreshPath(String),
    RepairTable(Name),
    CacheTable {
        name: Name,
        query: Option<Plan>,
        is_lazy: bool,
    },
    UncacheTable {
        name: Name,
        if_exists: bool,
    },
    ClearCache,
    Define(Definition),
    Show(Show),
}

/// A column of a table or a view.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    pub field: StructField,
    /// For `CHAR(n)` and `VARCHAR(n)`, whose values are strings.
    pub length: Option<Length>,
    pub comment: Option<String>,
}

impl Column {
    /// The type as `DESCRIBE` shows it.
    pub fn type_name(&self) -> String {
        self.length.map_or_else(|| self.field.data_type.to_string(), |length| length.to_string())
    }
}

impl From<StructField> for Column {
    fn from(field: StructField) -> Self {
        Self { field, length: None, comment: None }
    }
}

/// How many characters a string may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    /// Shorter ones are padded with spaces.
    Char(i32),
    Varchar(i32),
}

impl Length {
    /// Reads what `to_string` gives.
    pub fn parse(text: &str) -> Option<Self> {
        match text.strip_suffix(')')?.split_once('(')? {
            ("char", length) => length.parse().ok().map(Self::Char),
            ("varchar", length) => length.parse().ok().map(Self::Varchar),
            _ => None,
        }
    }
}

impl std::fmt::Display for Length {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Char(length) => write!(f, "char({length})"),
            Self::Varchar(length) => write!(f, "varchar({length})"),
        }
    }
}

/// `bucketBy` and `sortBy`: each file has the rows of one of `count` buckets, which the hash of `columns` picks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Buckets {
    pub count: usize,
    pub columns: Vec<String>,
    pub sort_by: Vec<String>,
}

/// `CREATE TABLE`
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CreateTable {
    pub name: Name,
    pub if_not_exists: bool,
    /// With none, they come from `query`, from `like` or from the files.
    pub columns: Vec<Column>,
    pub partition_by: Vec<String>,
    pub buckets: Option<Buckets>,
    pub format: Option<String>,
    /// `LOCATION` is the option `path`. A table without one is managed.
    pub options: Properties,
    pub comment: Option<String>,
    pub properties: Properties,
    pub query: Option<Plan>,
    pub like: Option<Name>,
}

impl CreateTable {
    /// With no clauses.
    pub fn new(name: Name) -> Self {
        Self { name, ..Self::default() }
    }
}

/// `CREATE VIEW`
#[derive(Clone, Debug, PartialEq)]
pub struct CreateView {
    pub name: Name,
    pub kind: ViewKind,
    pub body: ViewBody,
    pub replace: bool,
    pub if_not_exists: bool,
    pub comment: Option<String>,
    pub properties: Properties,
}

impl CreateView {
    /// With no clauses.
    pub fn new(name: Name, kind: ViewKind, query: Plan) -> Self {
        let body = ViewBody::Query { columns: Vec::new(), query };
        Self { name, kind, body, replace: false, if_not_exists: false, comment: None, properties: Vec::new() }
    }
}

/// Who sees a view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ViewKind {
    /// One session.
    Temporary,
    /// Every session of the application, in the database `global_temp`.
    GlobalTemporary,
    /// The same, in an ordinary database.
    Permanent,
}

/// What a view stands for.
#[derive(Clone, Debug, PartialEq)]
pub enum ViewBody {
    /// `[(name [COMMENT comment], ...)] AS query`
    Query { columns: Vec<(String, Option<String>)>, query: Plan },
    /// `[(columns)] USING format OPTIONS (...)`
    DataSource { columns: Vec<Column>, format: String, options: Properties },
}

/// `INSERT`, and `DataFrameWriter.insertInto`.
#[derive(Clone, Debug, PartialEq)]
pub struct Insert {
    pub table: Name,
    pub query: Plan,
    pub overwrite: bool,
    pub partition: PartitionSpec,
    pub if_partition_not_exists: bool,
    /// The table's columns that the query gives. With none it gives all, in their order.
    pub columns: Vec<String>,
    pub by_name: bool,
    /// They add to the table's.
    pub options: Properties,
}

impl Insert {
    /// A plain `INSERT INTO`.
    pub fn new(table: Name, query: Plan) -> Self {
        Self {
            table,
            query,
            overwrite: false,
            partition: Vec::new(),
            if_partition_not_exists: false,
            columns: Vec::new(),
            by_name: false,
            options: Vec::new(),
        }
    }
}

/// `DataFrameWriter.save` and `saveAsTable`, and `INSERT OVERWRITE DIRECTORY`.
#[derive(Clone, Debug, PartialEq)]
pub struct Save {
    pub query: Plan,
    pub target: SaveTarget,
    pub format: Option<String>,
    pub options: Properties,
    pub partition_by: Vec<String>,
    pub buckets: Option<Buckets>,
    pub mode: SaveMode,
}

/// Where rows are saved.
#[derive(Clone, Debug, PartialEq)]
pub enum SaveTarget {
    /// The folder in the option `path`.
    Path,
    Table(Name),
}

/// What to do if the target exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SaveMode {
    Append,
    Overwrite,
    ErrorIfExists,
    Ignore,
}

/// `SHOW` and `DESCRIBE`. An empty name is the current database's.
#[derive(Clone, Debug, PartialEq)]
pub enum Show {
    Catalogs,
    CurrentDatabase,
    Databases {
        pattern: Option<String>,
    },
    Tables {
        database: Name,
        pattern: Option<String>,
        only_views: bool,
    },
    Functions {
        database: Name,
        pattern: Option<String>,
        system: bool,
        user: bool,
    },
    Columns {
        table: Name,
    },
    Partitions {
        table: Name,
        partition: PartitionSpec,
    },
    Properties {
        table: Name,
        key: Option<String>,
    },
    DescribeDatabase(Name),
    DescribeTable {
        table: Name,
        extended: bool,
    },
    DescribeColumn {
        table: Name,
        column: String,
    },
    DescribeQuery(Box<Plan>),
    Explain {
        query: Box<Plan>,
        is_extended: bool,
    },
    /// `SET` by itself.
    Settings,
}
