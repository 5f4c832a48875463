//! SMB's numbers, as EVE spells them. One that has no name here is written as a number.

const V2_COMMANDS: &str = "NEGOTIATE_PROTOCOL SESSION_SETUP SESSION_LOGOFF TREE_CONNECT \
    TREE_DISCONNECT CREATE CLOSE FLUSH READ WRITE LOCK IOCTL CANCEL KEEPALIVE FIND CHANGE_NOTIFY \
    GET_INFO SET_INFO OPLOCK_BREAK";

#[rustfmt::skip]
const V1_COMMANDS: &[(u64, &str)] = &[
    (0x00, "CREATE_DIRECTORY"), (0x01, "DELETE_DIRECTORY"), (0x02, "OPEN"), (0x03, "CREATE"),
    (0x04, "CLOSE"), (0x05, "FLUSH"), (0x06, "DELETE"), (0x07, "RENAME"), (0x08, "QUERY_INFORMATION"),
    (0x09, "SET_INFORMATION"), (0x0a, "READ"), (0x0b, "WRITE"), (0x24, "LOCKING_ANDX"),
    (0x25, "TRANS"), (0x26, "TRANS_SECONDARY"), (0x2b, "ECHO"), (0x2c, "WRITE_AND_CLOSE"),
    (0x2d, "OPEN_ANDX"), (0x2e, "READ_ANDX"), (0x2f, "WRITE_ANDX"), (0x32, "TRANS2"),
    (0x33, "TRANS2_SECONDARY"), (0x34, "FIND_CLOSE2"), (0x71, "TREE_DISCONNECT"),
    (0x72, "NEGOTIATE_PROTOCOL"), (0x73, "SESSION_SETUP_ANDX"), (0x74, "LOGOFF_ANDX"),
    (0x75, "TREE_CONNECT_ANDX"), (0x80, "QUERY_INFO_DISK"), (0xa0, "NT_TRANS"),
    (0xa1, "NT_TRANS_SECONDARY"), (0xa2, "NT_CREATE_ANDX"), (0xa4, "NT_CANCEL"),
];

#[rustfmt::skip]
const STATUSES: &[(u64, &str)] = &[
    (0, "SUCCESS"), (0x10b, "NOTIFY_CLEANUP"), (0x10c, "NOTIFY_ENUM_DIR"),
    (0x8000_0005, "BUFFER_OVERFLOW"), (0x8000_0006, "NO_MORE_FILES"), (0x8000_002d, "STOPPED_ON_SYMLINK"),
    (0xc000_0001, "UNSUCCESSFUL"), (0xc000_0002, "NOT_IMPLEMENTED"), (0xc000_0003, "INVALID_INFO_CLASS"),
    (0xc000_0008, "INVALID_HANDLE"), (0xc000_000d, "INVALID_PARAMETER"), (0xc000_000f, "NO_SUCH_FILE"),
    (0xc000_0010, "INVALID_DEVICE_REQUEST"), (0xc000_0011, "END_OF_FILE"),
    (0xc000_0016, "MORE_PROCESSING_REQUIRED"), (0xc000_0022, "ACCESS_DENIED"),
    (0xc000_0023, "BUFFER_TOO_SMALL"), (0xc000_0033, "OBJECT_NAME_INVALID"),
    (0xc000_0034, "OBJECT_NAME_NOT_FOUND"), (0xc000_0035, "OBJECT_NAME_COLLISION"),
    (0xc000_003a, "OBJECT_PATH_NOT_FOUND"), (0xc000_0043, "SHARING_VIOLATION"),
    (0xc000_0054, "FILE_LOCK_CONFLICT"), (0xc000_0056, "DELETE_PENDING"),
    (0xc000_005e, "NO_LOGON_SERVERS"), (0xc000_0061, "PRIVILEGE_NOT_HELD"), (0xc000_0064, "NO_SUCH_USER"),
    (0xc000_006a, "WRONG_PASSWORD"), (0xc000_006d, "LOGON_FAILURE"), (0xc000_006e, "ACCOUNT_RESTRICTION"),
    (0xc000_006f, "INVALID_LOGON_HOURS"), (0xc000_0070, "INVALID_WORKSTATION"),
    (0xc000_0071, "PASSWORD_EXPIRED"), (0xc000_0072, "ACCOUNT_DISABLED"), (0xc000_007f, "DISK_FULL"),
    (0xc000_00ac, "PIPE_NOT_AVAILABLE"), (0xc000_00b0, "PIPE_DISCONNECTED"), (0xc000_00b5, "IO_TIMEOUT"),
    (0xc000_00ba, "FILE_IS_A_DIRECTORY"), (0xc000_00bb, "NOT_SUPPORTED"),
    (0xc000_00c9, "NETWORK_NAME_DELETED"), (0xc000_00cc, "BAD_NETWORK_NAME"),
    (0xc000_0101, "DIRECTORY_NOT_EMPTY"), (0xc000_0103, "NOT_A_DIRECTORY"), (0xc000_0120, "CANCELLED"),
    (0xc000_0128, "FILE_CLOSED"), (0xc000_014b, "PIPE_BROKEN"), (0xc000_015b, "LOGON_TYPE_NOT_GRANTED"),
    (0xc000_0193, "ACCOUNT_EXPIRED"), (0xc000_019c, "FS_DRIVER_REQUIRED"),
    (0xc000_0203, "USER_SESSION_DELETED"), (0xc000_0205, "INSUFF_SERVER_RESOURCES"),
    (0xc000_0224, "PASSWORD_MUST_CHANGE"), (0xc000_0225, "NOT_FOUND"), (0xc000_0234, "ACCOUNT_LOCKED_OUT"),
    (0xc000_0257, "PATH_NOT_COVERED"), (0xc000_035c, "NETWORK_SESSION_EXPIRED"),
];

/// By class, and above it by code.
#[rustfmt::skip]
const DOS_ERRORS: &[(u64, &str)] = &[
    (0x02_0001, "DOS_BAD_FILE"), (0x03_0001, "DOS_BAD_PATH"), (0x05_0001, "DOS_ACCESS_DENIED"),
    (0x01_0002, "SRV_ERROR"), (0x02_0002, "SRV_BADPW"), (0x04_0002, "SRV_ACCESS"), (0x5b_0002, "SRV_BADUID"),
];

#[rustfmt::skip]
const FUNCTIONS: &[(u64, &str)] = &[
    (0x06_0194, "DFS_GET_REFERRALS"), (0x06_01b0, "DFS_GET_REFERRALS_EX"), (0x09_00a4, "SET_REPARSE_POINT"),
    (0x09_00a8, "GET_REPARSE_POINT"), (0x09_00c0, "CREATE_OR_GET_OBJECT_ID"), (0x11_0018, "PIPE_WAIT"),
    (0x11_400c, "PIPE_PEEK"), (0x11_c017, "PIPE_TRANSCEIVE"), (0x14_0078, "SRV_REQUEST_RESUME_KEY"),
    (0x14_01d4, "LMR_REQUEST_RESILIENCY"), (0x14_01fc, "QUERY_NETWORK_INTERFACE_INFO"),
    (0x14_0204, "VALIDATE_NEGOTIATE_INFO"), (0x14_4064, "SRV_ENUMERATE_SNAPSHOTS"),
    (0x14_40f2, "SRV_COPYCHUNK"), (0x14_80f2, "SRV_COPYCHUNK_WRITE"),
];

fn find(number: u64, names: &[(u64, &'static str)]) -> Option<&'static str> {
    names.iter().find(|(known, _)| *known == number).map(|&(_, name)| name)
}

fn spell(prefix: &str, name: Option<&str>, number: u64) -> String {
    name.map_or_else(|| number.to_string(), |name| format!("{prefix}{name}"))
}

fn nth(names: &str, number: u64) -> Option<&str> {
    names.split(' ').nth(number as usize)
}

pub(super) fn command(command: u64) -> String {
    match (command >> 16, command & 0xffff) {
        (1, code) => spell("SMB1_COMMAND_", find(code, V1_COMMANDS), code),
        (_, code) => spell("SMB2_COMMAND_", nth(V2_COMMANDS, code), code),
    }
}

/// Reads, writes, locks and queries, which are logged only for a file or a call that they carry.
pub(super) fn is_routine(command: u64) -> bool {
    matches!(
        (command >> 16, command & 0xffff),
        (1, 0x0a | 0x0b | 0x24..=0x26 | 0x2e | 0x2f | 0x32 | 0x33 | 0xa0 | 0xa1 | 0xa4)
            | (2, 8 | 9 | 12 | 16 | 17)
    )
}

/// The name and the code.
pub(super) fn status(status: u64) -> (String, String) {
    if status >> 32 == 0 {
        return (spell("STATUS_", find(status, STATUSES), status), format!("{status:#x}"));
    }
    let (both, code) = (status & 0xffff_00ff, status >> 16 & 0xffff);
    (spell("", find(both, DOS_ERRORS), code), format!("{code:#06x}"))
}

pub(super) fn function(code: u64) -> String {
    spell("FSCTL_", find(code, FUNCTIONS), code)
}

pub(super) fn share_type(kind: u64) -> &'static str {
    nth("UNKNOWN FILE PIPE PRINT", kind).unwrap_or("UNKNOWN")
}

pub(super) fn disposition(kind: u64) -> String {
    spell("FILE_", nth("SUPERSEDE OPEN CREATE OPEN_IF OVERWRITE OVERWRITE_IF", kind), kind)
}
