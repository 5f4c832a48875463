// The IDS's header half. It never drops, and stays on the path even without a payload: rules test
// flags, and reassembly needs the ACKs.

control Hint(in Role role, in bit<64> payload, inout ruling_t ruling) {
    @hidden action found(bit<4> method) { ruling.http_method = method; }
    @hidden table methods {
        key = { payload: ternary; }
        actions = { found; }
        const default_action = found(HTTP_METHOD_NONE);
        // Each is its name and a space.
        const entries = {
            0x4745542000000000 &&& 0xffffffff00000000: found(HTTP_METHOD_GET);
            0x4845414420000000 &&& 0xffffffffff000000: found(HTTP_METHOD_HEAD);
            0x504f535420000000 &&& 0xffffffffff000000: found(HTTP_METHOD_POST);
            0x5055542000000000 &&& 0xffffffff00000000: found(HTTP_METHOD_PUT);
            0x44454c4554452000 &&& 0xffffffffffffff00: found(HTTP_METHOD_DELETE);
            0x434f4e4e45435420 &&& 0xffffffffffffffff: found(HTTP_METHOD_CONNECT);
            0x4f5054494f4e5320 &&& 0xffffffffffffffff: found(HTTP_METHOD_OPTIONS);
            0x5452414345200000 &&& 0xffffffffffff0000: found(HTTP_METHOD_TRACE);
            0x5041544348200000 &&& 0xffffffffffff0000: found(HTTP_METHOD_PATCH);
        }
    }

    apply {
        if ((ruling.path & PATH_IDS) != 0 && role == Role.SEGMENT) {
            methods.apply();
        }
    }
}
