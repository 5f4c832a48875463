// PFW: allow or deny by fid, without state.

control Pfw(inout ruling_t ruling) {
    apply {
        if ((ruling.path & PATH_PFW) != 0) {
            if (ruling.entry.denies == 1) {
                ruling.drop_reason = DROP_REASON_POLICY;
            }
            ruling.path = ruling.path & ~PATH_PFW;
        }
    }
}
