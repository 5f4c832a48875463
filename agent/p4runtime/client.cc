// Turns the calls of target/bmv2/p4runtime.h into gRPC. It is a module, so that the agent needs
// gRPC only when it has a P4 switch.
#include "target/bmv2/p4runtime.h"

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/text_format.h>
#include <google/protobuf/util/json_util.h>
#include <grpc/support/log.h>
#include <grpcpp/grpcpp.h>
#include <p4/v1/p4runtime.grpc.pb.h>

namespace v1 = p4::v1;
using std::chrono::seconds;

struct P4Session {
    std::unique_ptr<v1::P4Runtime::Stub> stub;
    uint64_t device = 0;
    v1::Uint128 election;

    // The session lasts as long as its stream, which `listener` reads.
    grpc::ClientContext stream;
    std::thread listener;
    std::mutex lock;
    std::condition_variable changed;
    bool has_answer = false;
    std::string loss; // why it is no longer the primary
};

namespace {

constexpr int CALL_PATIENCE_S = 5, BULK_PATIENCE_S = 30, MOST_REPLY_BYTES = 256 << 20;

struct Call : grpc::ClientContext {
    explicit Call(int patience_s) {
        set_deadline(std::chrono::system_clock::now() + seconds(patience_s));
    }
};

bool fail(P4Failure *failure, const std::string &why) {
    *failure = P4Failure{};
    why.copy(failure->text, sizeof failure->text - 1);
    return false;
}

std::string explain(int code, const std::string &message) {
    if (code == grpc::DEADLINE_EXCEEDED)
        return "it does not answer";
    return message.empty() ? "gRPC status " + std::to_string(code) : message;
}

bool succeeded(const grpc::Status &status, P4Failure *failure) {
    return status.ok() || fail(failure, explain(status.error_code(), status.error_message()));
}

bool parse_info(const char *text, p4::config::v1::P4Info *info, P4Failure *failure) {
    struct : google::protobuf::io::ErrorCollector {
        std::string first;
        void AddError(int line, int, const std::string &message) override {
            if (first.empty())
                first = "line " + std::to_string(line + 1) + ": " + message;
        }
    } errors;
    google::protobuf::TextFormat::Parser parser;
    parser.RecordErrorsTo(&errors);
    parser.SetRecursionLimit(100);
    return parser.ParseFromString(text, info) || fail(failure, errors.first);
}

char *info_as_json(const char *text, P4Failure *failure) {
    p4::config::v1::P4Info info;
    std::string json;
    if (!parse_info(text, &info, failure))
        return nullptr;
    auto status = google::protobuf::util::MessageToJsonString(info, &json);
    fail(failure, status.ToString());
    return status.ok() ? strdup(json.c_str()) : nullptr;
}

void hear(P4Session *session, const std::string &loss) {
    std::lock_guard held(session->lock);
    session->has_answer = true;
    if (session->loss.empty())
        session->loss = loss;
    session->changed.notify_all();
}

void arbitrate(P4Session *session) {
    v1::StreamMessageRequest request;
    request.mutable_arbitration()->set_device_id(session->device);
    *request.mutable_arbitration()->mutable_election_id() = session->election;
    auto stream = session->stub->StreamChannel(&session->stream);
    stream->Write(request);
    for (v1::StreamMessageResponse news; stream->Read(&news);)
        if (news.has_arbitration())
            hear(session, news.arbitration().status().code() == grpc::OK
                              ? ""
                              : "another P4Runtime client is its primary");
    grpc::Status end = stream->Finish();
    hear(session,
         end.ok() ? "it has ended the session" : explain(end.error_code(), end.error_message()));
}

bool is_primary(P4Session *session, P4Failure *failure) {
    std::lock_guard held(session->lock);
    if (!session->has_answer)
        return fail(failure, explain(grpc::DEADLINE_EXCEEDED, ""));
    return session->loss.empty() || fail(failure, session->loss);
}

void close_session(P4Session *session) {
    session->stream.TryCancel();
    session->listener.join();
    delete session;
}

std::shared_ptr<grpc::Channel> new_channel(const P4Peer &peer) {
    // Every failure reaches the caller, who says it once and not at each retry.
    if (!getenv("GRPC_VERBOSITY"))
        gpr_set_log_function([](gpr_log_func_args *) {});
    grpc::ChannelArguments arguments;
    arguments.SetMaxReceiveMessageSize(MOST_REPLY_BYTES);
    // The details of a refused batch come as metadata.
    arguments.SetInt(GRPC_ARG_MAX_METADATA_SIZE, 4 << 20);
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    // A shared connection would bring the back-off of the last session with it.
    arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
    auto credentials = peer.authority
                           ? grpc::SslCredentials({peer.authority, peer.key ? peer.key : "",
                                                   peer.certificate ? peer.certificate : ""})
                           : grpc::InsecureChannelCredentials();
    return grpc::CreateCustomChannel(peer.address, credentials, arguments);
}

P4Session *open_session(const P4Peer *peer, P4Failure *failure) {
    // Else gRPC would start and end its threads with each session.
    static std::once_flag once;
    std::call_once(once, grpc_init);
    auto *session = new P4Session;
    session->stub = v1::P4Runtime::NewStub(new_channel(*peer));
    session->device = peer->device;
    session->election.set_high(peer->election[0]);
    session->election.set_low(peer->election[1]);
    session->listener = std::thread(arbitrate, session);
    {
        std::unique_lock held(session->lock);
        session->changed.wait_for(held, seconds(CALL_PATIENCE_S),
                                  [&] { return session->has_answer; });
    }
    if (is_primary(session, failure))
        return session;
    close_session(session);
    return nullptr;
}

bool read_cookie(P4Session *session, uint64_t *cookie, P4Failure *failure) {
    v1::GetForwardingPipelineConfigRequest request;
    v1::GetForwardingPipelineConfigResponse reply;
    request.set_device_id(session->device);
    request.set_response_type(request.COOKIE_ONLY);
    Call call(CALL_PATIENCE_S);
    grpc::Status status = session->stub->GetForwardingPipelineConfig(&call, request, &reply);
    *cookie = reply.config().cookie().cookie();
    return status.error_code() == grpc::FAILED_PRECONDITION || succeeded(status, failure);
}

bool push(P4Session *session, const P4Pipeline *pipeline, P4Failure *failure) {
    v1::SetForwardingPipelineConfigRequest request;
    v1::SetForwardingPipelineConfigResponse reply;
    request.set_device_id(session->device);
    *request.mutable_election_id() = session->election;
    request.set_action(request.VERIFY_AND_COMMIT);
    request.mutable_config()->set_p4_device_config(pipeline->program, pipeline->program_size);
    request.mutable_config()->mutable_cookie()->set_cookie(pipeline->cookie);
    Call call(BULK_PATIENCE_S);
    return parse_info(pipeline->info, request.mutable_config()->mutable_p4info(), failure) &&
           succeeded(session->stub->SetForwardingPipelineConfig(&call, request, &reply), failure);
}

std::string text_of(const P4Number &number) {
    return {number.bytes, number.bytes + number.size};
}

P4Number number_of(const std::string &text) {
    P4Number number{};
    number.size = std::min(text.size(), sizeof number.bytes);
    std::copy(text.end() - number.size, text.end(), number.bytes);
    return number;
}

void encode_field(const P4Value &value, v1::FieldMatch *field) {
    field->set_field_id(value.id);
    if (value.match == P4_EXACT) {
        field->mutable_exact()->set_value(text_of(value.first));
    } else if (value.match == P4_TERNARY) {
        field->mutable_ternary()->set_value(text_of(value.first));
        field->mutable_ternary()->set_mask(text_of(value.second));
    } else {
        field->mutable_range()->set_low(text_of(value.first));
        field->mutable_range()->set_high(text_of(value.second));
    }
}

P4Value decode_field(const v1::FieldMatch &field) {
    if (field.has_ternary())
        return {field.field_id(), P4_TERNARY, number_of(field.ternary().value()),
                number_of(field.ternary().mask())};
    if (field.has_range())
        return {field.field_id(), P4_RANGE, number_of(field.range().low()),
                number_of(field.range().high())};
    return {field.field_id(), P4_EXACT, number_of(field.exact().value()), {}};
}

void encode_row(const P4Entity &entity, v1::TableEntry *row) {
    row->set_table_id(entity.id);
    row->set_is_default_action(entity.kind == P4_DEFAULT_ROW);
    row->set_priority(entity.priority);
    for (size_t i = 0; i < entity.field_count; i++)
        encode_field(entity.fields[i], row->add_match());
    if (entity.action)
        row->mutable_action()->mutable_action()->set_action_id(entity.action);
    for (size_t i = 0; i < entity.param_count; i++) {
        auto *param = row->mutable_action()->mutable_action()->add_params();
        param->set_param_id(entity.params[i].id);
        param->set_value(text_of(entity.params[i].first));
    }
}

void decode_row(const v1::TableEntry &row, P4Entity *entity) {
    entity->id = row.table_id();
    entity->priority = row.priority();
    entity->action = row.action().action().action_id();
    for (const auto &field : row.match())
        if (entity->field_count < P4_MOST_VALUES)
            entity->fields[entity->field_count++] = decode_field(field);
    for (const auto &param : row.action().action().params())
        if (entity->param_count < P4_MOST_VALUES)
            entity->params[entity->param_count++] = {
                param.param_id(), P4_EXACT, number_of(param.value()), {}};
}

using Replicas = google::protobuf::RepeatedPtrField<v1::Replica>;

// BMv2's releases agree only on the deprecated way to name a port.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

void encode_ports(uint64_t ports, Replicas *replicas) {
    for (unsigned port = 0; port < P4_MOST_PORTS; port++)
        if (ports >> port & 1)
            replicas->Add()->set_egress_port(port);
}

uint64_t decode_ports(const Replicas &replicas) {
    uint64_t ports = 0;
    for (const auto &replica : replicas) {
        uint64_t port = replica.egress_port();
        for (unsigned char byte : replica.port())
            port = port << 8 | byte;
        ports |= port < P4_MOST_PORTS && !(ports >> port & 1) ? 1ULL << port : UINT64_MAX;
    }
    return ports;
}

void encode(const P4Entity &entity, v1::Entity *out) {
    if (entity.kind == P4_GROUP) {
        auto *group =
            out->mutable_packet_replication_engine_entry()->mutable_multicast_group_entry();
        group->set_multicast_group_id(entity.id);
        encode_ports(entity.ports, group->mutable_replicas());
    } else if (entity.kind == P4_CLONE_SESSION) {
        auto *clone = out->mutable_packet_replication_engine_entry()->mutable_clone_session_entry();
        clone->set_session_id(entity.id);
        encode_ports(entity.ports, clone->mutable_replicas());
    } else {
        encode_row(entity, out->mutable_table_entry());
    }
}

P4Entity decode(P4Kind kind, const v1::Entity &in) {
    P4Entity entity{};
    const auto &copier = in.packet_replication_engine_entry();
    entity.kind = kind;
    if (kind == P4_GROUP) {
        entity.id = copier.multicast_group_entry().multicast_group_id();
        entity.ports = decode_ports(copier.multicast_group_entry().replicas());
    } else if (kind == P4_CLONE_SESSION) {
        entity.id = copier.clone_session_entry().session_id();
        entity.ports = decode_ports(copier.clone_session_entry().replicas());
    } else {
        decode_row(in.table_entry(), &entity);
    }
    return entity;
}

// A batch that fails in part has a detail for each of its updates, in their order.
void find_refused(const grpc::Status &status, size_t count, P4Failure *failure) {
    google::rpc::Status details;
    if (!details.ParseFromString(status.error_details()) ||
        static_cast<size_t>(details.details_size()) != count)
        return;
    for (int i = 0; i < details.details_size(); i++) {
        v1::Error error;
        if (!details.details(i).UnpackTo(&error) || error.canonical_code() == grpc::OK)
            continue;
        if (!failure->refused) {
            fail(failure, explain(error.canonical_code(), error.message()));
            failure->first_refused = i;
        }
        failure->refused++;
    }
}

bool write_entities(P4Session *session, const P4Entity *entities, size_t count,
                    P4Failure *failure) {
    v1::WriteRequest request;
    v1::WriteResponse reply;
    request.set_device_id(session->device);
    *request.mutable_election_id() = session->election;
    for (size_t i = 0; i < count; i++) {
        v1::Update *update = request.add_updates();
        update->set_type(static_cast<v1::Update::Type>(entities[i].operation));
        encode(entities[i], update->mutable_entity());
    }
    Call call(count > 1 ? BULK_PATIENCE_S : CALL_PATIENCE_S);
    grpc::Status status = session->stub->Write(&call, request, &reply);
    if (!succeeded(status, failure))
        find_refused(status, count, failure);
    return status.ok();
}

bool read_each(P4Session *session, v1::ReadRequest &request, int patience_s,
               const std::function<void(const v1::Entity &)> &take, P4Failure *failure) {
    request.set_device_id(session->device);
    Call call(patience_s);
    auto replies = session->stub->Read(&call, request);
    for (v1::ReadResponse reply; replies->Read(&reply);)
        std::for_each(reply.entities().begin(), reply.entities().end(), take);
    return succeeded(replies->Finish(), failure);
}

bool read_entities(P4Session *session, P4Kind kind, uint32_t id,
                   void (*take)(void *, const P4Entity *), void *taker, P4Failure *failure) {
    P4Entity pattern{};
    pattern.kind = kind;
    pattern.id = id;
    v1::ReadRequest request;
    encode(pattern, request.add_entities());
    auto give = [&](const v1::Entity &found) {
        P4Entity entity = decode(kind, found);
        take(taker, &entity);
    };
    return read_each(session, request, kind == P4_ROW ? BULK_PATIENCE_S : CALL_PATIENCE_S, give,
                     failure);
}

bool read_counts(P4Session *session, P4Count *counts, size_t count, P4Failure *failure) {
    v1::ReadRequest request;
    std::map<std::pair<uint32_t, int64_t>, P4Count *> awaited;
    for (P4Count *each = counts; each < counts + count; each++) {
        auto *entry = request.add_entities()->mutable_counter_entry();
        entry->set_counter_id(each->counter);
        entry->mutable_index()->set_index(each->index);
        awaited[{each->counter, each->index}] = each;
    }
    auto fill = [&](const v1::Entity &found) {
        const v1::CounterEntry &entry = found.counter_entry();
        if (auto place = awaited.extract({entry.counter_id(), entry.index().index()})) {
            place.mapped()->packets = entry.data().packet_count();
            place.mapped()->bytes = entry.data().byte_count();
        }
    };
    return read_each(session, request, CALL_PATIENCE_S, fill, failure) &&
           (awaited.empty() || fail(failure, "it has left counters out of its reply"));
}

} // namespace

extern "C" __attribute__((visibility("default")))
const P4Runtime P4_RUNTIME = {info_as_json, open_session,   close_session, is_primary, read_cookie,
                              push,         write_entities, read_entities, read_counts};
