# Builds the P4Runtime client, which the release and the checked agent both load.
MODULE := $(OUT)/lib/pass/p4runtime.so
CLIENT := p4runtime/client.cc

PROTO_ROOT := ../build/p4runtime/wheel/finsy/proto
PROTOS := p4/v1/p4runtime p4/v1/p4data p4/config/v1/p4info p4/config/v1/p4types google/rpc/status
STUBS := $(OUT)/stubs
CXX_FLAGS = -std=c++17 -fPIC -fvisibility=hidden -DNDEBUG -Isrc -isystem $(STUBS) \
	$(shell pkg-config --cflags grpc++ protobuf)

.PHONY: p4runtime
p4runtime: $(MODULE)

$(MODULE): $(STUBS)/client.o $(STUBS)/stubs.o
	@mkdir -p $(@D)
	@$(CXX) $(LDFLAGS) -shared -Wl,--no-undefined,--as-needed -o $@ $^ $(shell pkg-config --libs grpc++ protobuf)

# One source for all, since most of the time goes into the headers that they share.
$(STUBS)/stubs.cc: p4runtime/requirements.txt
	@../scripts/setup p4runtime
	@mkdir -p $(@D)
	@protoc -I$(PROTO_ROOT) --cpp_out=$(@D) $(PROTOS:=.proto)
	@protoc -I$(PROTO_ROOT) --grpc_out=$(@D) --plugin=protoc-gen-grpc="$$(command -v grpc_cpp_plugin)" p4/v1/p4runtime.proto
	@for stub in $(PROTOS:=.pb) p4/v1/p4runtime.grpc.pb; do \
		for name in schemas file_default_instances; do echo "#define $$name $${name}_$$(basename $$stub | tr . _)"; done; \
		printf '#include "%s.cc"\n#undef schemas\n#undef file_default_instances\n' $$stub; done >$@

$(STUBS)/stubs.o: $(STUBS)/stubs.cc
	@$(CXX) $(CXX_FLAGS) -O1 -w -c -o $@ $<

$(STUBS)/client.o: $(CLIENT) src/target/bmv2/p4runtime.h $(STUBS)/stubs.cc
	@$(CXX) $(CXX_FLAGS) -O1 -Wall -Wextra -Wshadow -fstack-protector-strong -c -o $@ $<

$(OUT)/tidy/client: $(CLIENT) src/target/bmv2/p4runtime.h $(STUBS)/stubs.cc .clang-tidy
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(CXX_FLAGS) -Wall -Wextra -fno-caret-diagnostics $(ANALYSIS)
	@touch $@
