# Images come newest first, which is also the order in which they can be removed.
# Lists of ids are split as words.
# shellcheck disable=SC2086
set -e; docker info --format 'root {{.DockerRootDir}}'
containers=$(docker ps --all --quiet); images=$(docker image ls --quiet --no-trunc)
[ -z "$containers" ] || docker container inspect --format 'used {{.Image}}' $containers
[ -z "$images" ] || docker image inspect --format 'image [{{json .Id}},{{json .Size}},{{json .Created}},{{json .RepoTags}},{{json .RepoDigests}},{{json .RootFS.Layers}}]' $images
