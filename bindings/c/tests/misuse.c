// Every mistake that the library can see is a status, and leaves the session usable.

#include <assert.h>
#include <string.h>
#include <texgraph.h>

#define GRAPH(values) \
    "{\"graph\": {\"json\": {\"size\": 2, \"outputs\": {\"out\": \"n\"}," \
    " \"nodes\": {\"n\": {\"type\": \"expr\", \"values\": {" values "}}}}}}"
#define DESCRIPTION "{\"prefix\": \"c:\"}"
#define RAMP GRAPH("\"code\": \"x\"")

static TexgraphSession *session;

static void expect(TexgraphStatus wanted, const char *cause, const char *name, const char *arguments) {
    TexgraphReply *reply = NULL;
    assert(texgraph_call(session, name, arguments, NULL, 0, NULL, &reply) == wanted);
    assert(strstr(texgraph_reply_json(reply), cause));
    texgraph_reply_free(reply);
}

static void reenter(void *context, const char *claim, TexgraphAnswer *answer) {
    ++*(int *)context;
    assert(strstr(claim, "\"key\":\"c:seed\""));
    expect(TEXGRAPH_STATUS_BUSY, "another call", "type_names", "{}");
    assert(texgraph_answer_set(answer, NULL) == TEXGRAPH_STATUS_BAD_ARGUMENT);
}

static void bad_sessions(void) {
    const TexgraphStatus bad = TEXGRAPH_STATUS_BAD_ARGUMENT;
    TexgraphResolver no_function = {.description = DESCRIPTION};
    TexgraphResolver no_description = {.resolve = reenter};
    assert(texgraph_session_new("{}", NULL, 0, NULL, NULL) == bad);
    assert(texgraph_session_new(NULL, NULL, 0, &session, NULL) == bad);
    assert(texgraph_session_new("{", NULL, 0, &session, NULL) == bad);
    assert(texgraph_session_new("{\"backend\": 3}", NULL, 0, &session, NULL) == bad);
    assert(texgraph_session_new("{}", NULL, 1, &session, NULL) == bad);
    assert(texgraph_session_new("{}", &no_function, 1, &session, NULL) == bad);
    assert(texgraph_session_new("{}", &no_description, 1, &session, NULL) == bad);
    assert(session == NULL);
    expect(bad, "`session` is null", "type_names", "{}");
}

static void bad_calls(void) {
    const TexgraphStatus bad = TEXGRAPH_STATUS_BAD_ARGUMENT;
    expect(bad, "`name` is null", NULL, "{}");
    expect(bad, "`arguments` is null", "render", NULL);
    expect(bad, "not UTF-8", "render", "\xff");
    expect(bad, "malformed arguments", "render", "{\"graph\":");
    expect(bad, "paint", "paint", "{}");
    expect(bad, "no document 9", "undo", "{\"document\": 9}");
    expect(TEXGRAPH_STATUS_FAILED, "\"node\":\"n\"", "render", GRAPH("\"code\": \"x +\""));

    TexgraphBytes no_start = {NULL, 4};
    TexgraphBytes too_long = {"", SIZE_MAX};
    assert(texgraph_call(session, "render", RAMP, NULL, 1, NULL, NULL) == bad);
    assert(texgraph_call(session, "render", RAMP, &no_start, 1, NULL, NULL) == bad);
    assert(texgraph_call(session, "render", RAMP, &too_long, 1, NULL, NULL) == bad);
}

static void cancelling(void) {
    TexgraphProgress *progress = texgraph_progress_new();
    assert(texgraph_progress_cancel(progress) == TEXGRAPH_STATUS_OK);
    assert(texgraph_call(session, "render", RAMP, NULL, 0, progress, NULL) == TEXGRAPH_STATUS_CANCELLED);
    texgraph_progress_free(progress);
}

static void null_handles(void) {
    assert(texgraph_progress_cancel(NULL) == TEXGRAPH_STATUS_BAD_ARGUMENT);
    assert(texgraph_progress_fraction(NULL) == 0);
    assert(texgraph_answer_set(NULL, "null") == TEXGRAPH_STATUS_BAD_ARGUMENT);
    assert(texgraph_reply_size(NULL, 0) == 0);
    assert(*texgraph_reply_json(NULL) == '\0');
    texgraph_progress_free(NULL);
    texgraph_reply_free(NULL);
    texgraph_session_free(NULL);
}

int main(void) {
    bad_sessions();
    null_handles();

    int asked = 0;
    TexgraphResolver resolver = {.description = DESCRIPTION, .resolve = reenter, .context = &asked};
    assert(texgraph_session_new("{}", &resolver, 1, &session, NULL) == TEXGRAPH_STATUS_OK);
    bad_calls();
    cancelling();
    expect(TEXGRAPH_STATUS_FAILED, "bad-resolver", "render", GRAPH("\"code\": \"x\", \"c:seed\": 1"));
    assert(asked == 1);

    TexgraphReply *reply;
    assert(texgraph_call(session, "render", RAMP, NULL, 0, NULL, &reply) == TEXGRAPH_STATUS_OK);
    texgraph_session_free(session);

    float texels[5] = {9, 9, 9, 9, 9};
    assert(texgraph_reply_size(reply, 0) == 16);
    assert(texgraph_reply_copy(NULL, 0, texels, 16) == TEXGRAPH_STATUS_BAD_ARGUMENT);
    assert(texgraph_reply_copy(reply, 1, texels, 16) == TEXGRAPH_STATUS_BAD_ARGUMENT);
    assert(texgraph_reply_copy(reply, 0, NULL, 16) == TEXGRAPH_STATUS_BAD_ARGUMENT);
    assert(texgraph_reply_copy(reply, 0, texels, 15) == TEXGRAPH_STATUS_TOO_SMALL);
    assert(texels[0] == 9);
    assert(texgraph_reply_copy(reply, 0, texels, sizeof texels) == TEXGRAPH_STATUS_OK);
    assert(texels[0] == 0.25 && texels[3] == 0.75 && texels[4] == 9);
    texgraph_reply_free(reply);
    return 0;
}
