//! Path bits, TCP states and HTTP methods.

pub mod path {
    pub const PFW: u8 = 1;
    pub const SFW: u8 = 2;
    pub const IDS: u8 = 4;
    pub const OUTSIDE: u8 = 8;
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TcpState {
    #[default]
    None,
    SynSent,
    SynReceived,
    Established,
    HalfClosed,
    Closing,
    TimeWait,
    Reset,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum HttpMethod {
    #[default]
    None,
    Get,
    Head,
    Post,
    Put,
    Delete,
    Connect,
    Options,
    Trace,
    Patch,
}
