/* A streaming chat server with fixed timing, cheap enough not to limit a load generator. Linux, loopback only.
 *
 * Usage: server TTFT_MS GAP_MS. It prints its port, then the time of its first request, and on SIGTERM one line
 * per completion: when the request arrived (s) and how long its first token really took (ms).
 * Every token is a write of its own, as on a real server.
 */
#define _GNU_SOURCE
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#define REQUEST_SIZE 8192
#define WRITES_PER_TURN 32
#define EVENT(fields)                                                                                      \
    "data: {\"id\":\"chatcmpl-0123456789abcdef0123456789abcdef\",\"object\":\"chat.completion.chunk\"," \
    "\"created\":1700000000,\"model\":\"bench\"," fields "}\n\n"
#define DELTA(delta, finish) \
    EVENT("\"choices\":[{\"index\":0,\"delta\":{" delta "},\"logprobs\":null,\"finish_reason\":" finish "}]")

typedef struct Client {
    int fd, length, tokens, sent, words, streaming, gone;
    double arrived, due;
    struct Client *next;
    char request[REQUEST_SIZE];
} Client;

/* With one fixed delay each, both queues stay in the order of their due times. */
typedef struct {
    Client *head, *tail;
} Queue;

static Queue awaiting_first, awaiting_next;
static double ttft, gap;
static volatile sig_atomic_t stopping;
static char token[512];
static int token_length;

static void stop(int signal) { stopping = signal; }

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

static void push(Queue *queue, Client *client) {
    client->next = NULL;
    *(queue->head ? &queue->tail->next : &queue->head) = client;
    queue->tail = client;
}

static int chunk(char *out, const char *event) { return sprintf(out, "%zx\r\n%s\r\n", strlen(event), event); }

static void hang_up(Client *client) {
    close(client->fd);
    client->gone = 1;
    if (!client->streaming) free(client);
}

static void start_stream(Client *client, const char *body) {
    static int started;
    if (!started++) printf("%.6f\n", client->arrived), fflush(stdout);
    const char *limit = strstr(body, "\"max_completion_tokens\":");
    client->tokens = limit ? atoi(strchr(limit, ':') + 1) : 16;
    client->words = client->sent = 0;
    for (const char *at = body; (at = strchr(at, ' ')); at++) client->words++;
    char out[1024];
    int length = sprintf(out, "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n");
    length += chunk(out + length, DELTA("\"role\":\"assistant\",\"content\":\"\"", "null"));
    send(client->fd, out, length, MSG_NOSIGNAL);
    client->streaming = 1;
    client->due = client->arrived + ttft;
    push(&awaiting_first, client);
}

static void read_request(Client *client) {
    char control[CMSG_SPACE(sizeof(struct timespec))];
    struct iovec space = {client->request + client->length, REQUEST_SIZE - 1 - client->length};
    struct msghdr message = {.msg_iov = &space, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control};
    int received = recvmsg(client->fd, &message, 0);
    if (received <= 0 || client->streaming) {
        hang_up(client);
        return;
    }
    client->request[client->length += received] = 0;
    char *body = strstr(client->request, "\r\n\r\n"), *declared = strcasestr(client->request, "content-length:");
    if (!body || (int)strlen(body + 4) < (declared ? atoi(strchr(declared, ':') + 1) : 0)) return;
    client->length = 0;
    if (strncmp(client->request, "POST /v1/chat/completions ", 26)) {
        const char *refusal = "HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n";
        send(client->fd, refusal, strlen(refusal), MSG_NOSIGNAL);
        return;
    }
    /* The kernel's time, so that a request's wait for this loop counts as the server's own delay. */
    struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    struct timespec *stamp = header ? (struct timespec *)CMSG_DATA(header) : NULL;
    client->arrived = stamp ? stamp->tv_sec + stamp->tv_nsec * 1e-9 : now();
    start_stream(client, body + 4);
}

static void write_token(Client *client, FILE *log) {
    if (client->gone) {
        free(client);
        return;
    }
    if (!client->sent) fprintf(log, "%.6f %.3f\n", client->arrived, 1000 * (now() - client->arrived));
    send(client->fd, token, token_length, MSG_NOSIGNAL);
    if (++client->sent < client->tokens) {
        client->due += gap;
        push(&awaiting_next, client);
        return;
    }
    char usage[512], out[2048];
    sprintf(usage, EVENT("\"choices\":[],\"usage\":{\"prompt_tokens\":%d,\"completion_tokens\":%d,\"total_tokens\":%d}"),
            client->words, client->tokens, client->words + client->tokens);
    int length = chunk(out, DELTA("", "\"length\""));
    length += chunk(out + length, usage);
    length += chunk(out + length, "data: [DONE]\n\n");
    length += chunk(out + length, "");
    send(client->fd, out, length, MSG_NOSIGNAL);
    client->streaming = 0;
}

static Queue *soonest(void) {
    Client *first = awaiting_first.head, *next = awaiting_next.head;
    return first && (!next || first->due <= next->due) ? &awaiting_first : next ? &awaiting_next : NULL;
}

static int listen_on_loopback(void) {
    int on = 1, listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on); /* accepted sockets inherit both */
    setsockopt(listener, SOL_SOCKET, SO_TIMESTAMPNS, &on, sizeof on);
    if (bind(listener, (struct sockaddr *)&address, size) || listen(listener, 65535)) perror("listen"), exit(1);
    getsockname(listener, (struct sockaddr *)&address, &size);
    printf("%d\n", ntohs(address.sin_port)), fflush(stdout);
    return listener;
}

int main(int count, char **arguments) {
    if (count != 3) return fputs("usage: server TTFT_MS GAP_MS\n", stderr), 2;
    ttft = atof(arguments[1]) / 1000, gap = atof(arguments[2]) / 1000;
    token_length = chunk(token, DELTA("\"content\":\" word\"", "null"));
    signal(SIGTERM, stop);
    char *logged;
    size_t logged_size;
    FILE *log = open_memstream(&logged, &logged_size);
    int listener = listen_on_loopback(), epoll = epoll_create1(0);
    epoll_ctl(epoll, EPOLL_CTL_ADD, listener, &(struct epoll_event){.events = EPOLLIN});
    while (!stopping) {
        struct epoll_event events[WRITES_PER_TURN];
        int ready = epoll_wait(epoll, events, WRITES_PER_TURN, 0), fd, written = 0;
        for (int index = 0; index < ready; index++) {
            if (events[index].data.ptr) read_request(events[index].data.ptr);
            else while ((fd = accept(listener, NULL, NULL)) >= 0) {
                Client *client = calloc(1, sizeof *client);
                client->fd = fd;
                epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN, .data.ptr = client});
            }
        }
        Queue *queue;
        for (; (queue = soonest()) && queue->head->due <= now() && written < WRITES_PER_TURN; written++) {
            Client *client = queue->head;
            queue->head = client->next;
            write_token(client, log);
        }
        double wait = queue ? queue->head->due - now() : 0.1;
        if (wait > 0 && !ready)
            ppoll(&(struct pollfd){epoll, POLLIN, 0}, 1, &(struct timespec){(long)wait, (wait - (long)wait) * 1e9}, NULL);
    }
    fclose(log);
    fputs(logged, stdout);
}
