//! Rules and inverses, as terms in which each parameter is an [`Op::Given`](crate::Op::Given).

use serde::{Deserialize, Serialize};

use crate::{Name, Span, TermId};

/// `left` equals `right` for all values of the parameters that meet the condition.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Law {
    pub name: Name,
    pub span: Span,
    pub left: TermId,
    pub right: TermId,
    /// `true` if there is no `where`.
    pub condition: TermId,
}

/// A way back from a function's result to its last argument.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Inverse {
    pub name: Name,
    pub span: Span,
    /// The function, applied to the other parameters and to `argument`.
    pub function: TermId,
    pub argument: TermId,
    /// The argument, from the other parameters and `result`.
    pub inverse: TermId,
    pub result: TermId,
    /// On the other parameters and `result`. It is `true` if there is no `where`.
    pub condition: TermId,
}
