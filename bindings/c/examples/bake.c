// Bakes a graph, then edits it and renders it into memory of its own: bake GRAPH FOLDER
// It builds JSON with snprintf, so its paths must need no escapes. A real host has a JSON library.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <texgraph.h>

// "percent:radius": 2 is 0.02.
static void percent(void *context, const char *claim, TexgraphAnswer *answer) {
    (void)context;
    double number;
    char json[64] = "{\"error\": \"this takes a number\"}";
    if (sscanf(strstr(claim, "\"value\":"), "\"value\":%lf", &number) == 1) {
        snprintf(json, sizeof json, "{\"value\": %g}", number / 100);
    }
    texgraph_answer_set(answer, json);
}

static TexgraphReply *call(TexgraphSession *session, const char *name, const char *arguments) {
    TexgraphReply *reply;
    if (texgraph_call(session, name, arguments, NULL, 0, NULL, &reply) != TEXGRAPH_STATUS_OK) {
        fprintf(stderr, "%s\n", texgraph_reply_json(reply));
        exit(1);
    }
    return reply;
}

int main(int count, char **arguments) {
    if (count != 3) {
        fprintf(stderr, "usage: bake GRAPH FOLDER\n");
        return 2;
    }
    TexgraphResolver resolver = {.description = "{\"prefix\": \"percent:\"}", .resolve = percent};
    TexgraphSession *session;
    if (texgraph_session_new("{\"backend\": \"cpu\"}", &resolver, 1, &session, NULL)) {
        return 1;
    }

    char json[8192];
    snprintf(json, sizeof json,
             "{\"graph\": {\"file\": \"%s\"}, \"folder\": \"%s\", \"options\": {\"size\": 128}}",
             arguments[1], arguments[2]);
    texgraph_reply_free(call(session, "bake", json));

    snprintf(json, sizeof json, "{\"graph\": {\"file\": \"%s\"}}", arguments[1]);
    texgraph_reply_free(call(session, "open", json));
    // A session's first document is number 1.
    texgraph_reply_free(call(session, "edit",
        "{\"document\": 1, \"edits\": ["
        "{\"op\": \"add_node\", \"type\": \"value\", \"id\": \"wet\", \"values\": {\"percent:in\": 25}},"
        "{\"op\": \"set_output\", \"name\": \"wetness\", \"source\": \"wet\"}]}"));

    float texels[16][16];
    TexgraphReply *reply = call(session, "render",
        "{\"graph\": {\"document\": 1}, \"options\": {\"size\": [16, 16]},"
        " \"targets\": [{\"output\": \"wetness\"}]}");
    TexgraphStatus status = texgraph_reply_copy(reply, 0, texels, sizeof texels);
    texgraph_reply_free(reply);

    if (status == TEXGRAPH_STATUS_OK) {
        printf("wetness is %g\n", texels[15][15]);
    }
    texgraph_session_free(session);
    return (int)status;
}
