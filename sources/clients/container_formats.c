#include "sources/clients/container_formats.h"

#include "sources/clients/json.h"
#include "sources/clients/process_labels.h"
#include "sources/util/parse.h"

#include <stdio.h>
#include <string.h>

/* Kubernetes ends a pod's name in 5 random characters. Before them a Deployment
 * has the hash of its template, and a CronJob has the time in minutes. */
#define RANDOM_CHARACTERS "bcdfghjklmnpqrstvwxz2456789"
#define HASH_CHARACTERS "bcdf0123456789"

enum {
  RANDOM_LENGTH = 5,
  HASH_LENGTH_MIN = 6,
  HASH_LENGTH_MAX = 10,

  /* A longer name is cut, and its random end may then have no dash. */
  POD_LENGTH_MAX = 63,

  KUBERNETES_FIELDS = 6,
};

static bool cut_last_word(char *pod, const char *characters, size_t shortest,
                          size_t longest) {
  char *dash = strrchr(pod, '-');
  size_t length = dash ? strspn(dash + 1, characters) : 0;

  if (length < shortest || length > longest || dash[1 + length])
    return false;
  *dash = '\0';
  return true;
}

/* Gives WORKLOAD/CONTAINER@NAMESPACE, without the parts that add nothing. */
static void name_pod_container(const char *container, char *pod,
                               const char *pod_namespace,
                               char name[NAME_SIZE]) {
  char text[3 * JSON_STRING_SIZE];

  if (strlen(pod) == POD_LENGTH_MAX)
    pod[POD_LENGTH_MAX - RANDOM_LENGTH - HASH_LENGTH_MAX - 1] = '\0';
  else if (cut_last_word(pod, RANDOM_CHARACTERS, RANDOM_LENGTH, RANDOM_LENGTH))
    cut_last_word(pod, HASH_CHARACTERS, HASH_LENGTH_MIN, HASH_LENGTH_MAX);
  if (strcmp(container, pod) == 0)
    container = "";
  if (strcmp(pod_namespace, "default") == 0)
    pod_namespace = "";
  snprintf(text, sizeof text, "%s%s%s%s%s", pod, *container ? "/" : "",
           container, *pod_namespace ? "@" : "", pod_namespace);
  process_label_shorten(name, text);
}

/* CRI-O and cri-dockerd name theirs k8s_CONTAINER_POD_NAMESPACE_UID_ATTEMPT. */
static void name_container(char *text, char name[NAME_SIZE]) {
  char *field[KUBERNETES_FIELDS];
  size_t count = 0;

  process_label_shorten(name, text);
  if (!starts_with(text, "k8s_"))
    return;
  while (text && count < KUBERNETES_FIELDS)
    field[count++] = strsep(&text, "_");
  if (count == KUBERNETES_FIELDS)
    name_pod_container(field[1], field[2], field[3], name);
}

bool container_parse_config(const char *json, char name[NAME_SIZE]) {
  const char *labels = json_member(json_member(json, "Config"), "Labels");
  const char *annotations = json_member(json, "annotations");
  char text[JSON_STRING_SIZE], pod[JSON_STRING_SIZE],
      pod_namespace[JSON_STRING_SIZE];

  /* On balena, the Name changes with each release. */
  if (json_string(labels, "io.balena.service-name", text) ||
      json_string(annotations, "nerdctl/name", text) ||
      json_string(json, "Name", text))
    name_container(text + (*text == '/'), name);
  else if (json_string(annotations, "io.kubernetes.cri.container-name", text) &&
           json_string(annotations, "io.kubernetes.cri.sandbox-name", pod) &&
           json_string(annotations, "io.kubernetes.cri.sandbox-namespace",
                       pod_namespace))
    name_pod_container(text, pod, pod_namespace, name);
  else
    return false;
  return true;
}

bool container_parse_conmon(const struct buffer *cmdline,
                            char name[NAME_SIZE]) {
  if (cmdline->size == 0)
    return false;

  /* The program is DIR/conmon, or DIR/crio-conmon. */
  const char *program = memmem(cmdline->data, strlen(cmdline->data) + 1,
                               "conmon", sizeof "conmon");
  const char *option =
      memmem(cmdline->data, cmdline->size, "\0-n", sizeof "\0-n");
  char text[JSON_STRING_SIZE];

  if (!program || !option)
    return false;
  text_copy(text, sizeof text, option + sizeof "\0-n");
  name_container(text, name);
  return true;
}
