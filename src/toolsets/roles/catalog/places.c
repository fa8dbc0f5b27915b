#include "toolsets/roles/catalog/places.h"

#include "base/formats/path.h"
#include "base/system/fs.h"

const json_t *roles_setting(const struct config *config, const char *key)
{
    return get(get(config->settings, "roles"), key);
}

static const char *find_program(struct arena *a, const struct config *config)
{
    const char *chosen = json_string_value(roles_setting(config, "ansible_playbook"));

    if (chosen)
        return access(chosen, X_OK) == 0 ? chosen : NULL;
    return fs_find_program(a, "ansible-playbook");
}

static struct words python_folders(struct arena *a, const char *program)
{
    const char *prefix = path_parent(a, path_parent(a, fs_real(a, program)));
    struct words found = fs_glob(a, prefix, "lib*/python3*/*-packages"), folders = {0};

    EACH (folder, &found)
        words_add_once(a, &folders, fs_real(a, *folder));
    return folders;
}

static struct words folders_of(struct arena *a, const json_t *configured, const char *const usual[])
{
    struct words folders = {0};

    EACH_ITEM (folder, configured)
        words_add_once(a, &folders, json_string_value(folder));
    for (; *usual; usual++)
        words_add_once(a, &folders, fs_absolute(a, *usual, NULL));
    return folders;
}

struct places places_without_bundled(struct arena *a, const struct config *config)
{
    struct places places = {
        find_program(a, config),
        folders_of(a, roles_setting(config, "paths"),
                   WORDS("~/.ansible/roles", "/usr/share/ansible/roles", "/etc/ansible/roles")),
        folders_of(a, roles_setting(config, "collections_paths"),
                   WORDS("~/.ansible/collections", "/usr/share/ansible/collections")),
    };

    EACH (folder, &places.collections)
        if (text_is(path_name(*folder), "ansible_collections"))
            *folder = path_parent(a, *folder);
    return places;
}

struct places places_of(struct arena *a, const struct config *config)
{
    struct places places = places_without_bundled(a, config);

    if (places.program)
        places.bundled = python_folders(a, places.program);
    return places;
}
