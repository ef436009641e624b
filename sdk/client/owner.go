package client

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Owner says whose a deployed object is. Name is enough when it is unique in
// the project and region. The other fields tell apart files that share a name.
type Owner struct {
	// Name must match for an object to be changed or deleted.
	Name string
	// Folder is the file's folder in its repository. Where both the object
	// and the owner have one, it must match too.
	Folder string
	// Origin is where the file lives. It matters only for an object that the
	// plan no longer declares, which is deleted only if it came from this
	// Origin, or from that of an object that the plan still declares.
	Origin string
}

// FileOwner returns the owner for a .dpf file and the name of its env. Name
// comes from the file's base name and the env alone, so every copy of the file
// on every machine owns the same objects. Folder and Origin come from git,
// where the file is in a repository.
func FileOwner(ctx context.Context, file, env string) Owner {
	base := filepath.Base(file)
	owner := Owner{Name: labelValue(strings.TrimSuffix(base, filepath.Ext(base)))}
	if env != "" {
		owner.Name += "--" + env
	}
	git := func(args ...string) (string, bool) {
		output, err := exec.CommandContext(ctx, "git", append([]string{"-C", filepath.Dir(file)}, args...)...).Output()
		return strings.TrimSpace(string(output)), err == nil
	}
	if folder, ok := git("rev-parse", "--show-prefix"); ok {
		owner.Folder = "/" + folder
		if remote, ok := git("config", "--get", "remote.origin.url"); ok {
			owner.Origin = repositoryName(remote) + owner.Folder
			return owner
		}
	}
	// An origin that is too particular only makes deleting more careful.
	host, _ := os.Hostname()
	folder, _ := filepath.Abs(filepath.Dir(file))
	owner.Origin = host + ":" + folder
	return owner
}

// repositoryName returns "group/name", which the HTTPS and SSH addresses of a
// repository share.
func repositoryName(remote string) string {
	parts := strings.FieldsFunc(strings.ToLower(remote), func(r rune) bool { return strings.ContainsRune(`/\:`, r) })
	return strings.TrimSuffix(strings.Join(parts[max(len(parts)-2, 0):], "/"), ".git")
}

// labels returns what marks an object as the owner's.
func (o Owner) labels() map[string]string {
	labels := map[string]string{labelOwner: labelValue(o.Name), labelFolder: labelValue(o.Folder)}
	if o.Origin != "" {
		labels[labelOrigin] = digest(o.Origin)
	}
	return withLabels(nil, labels)
}

// owns reports whether an object with these labels is the owner's to change.
func (o Owner) owns(labels map[string]string) bool {
	folder := labels[labelFolder]
	return o.Name != "" && labels[labelOwner] == labelValue(o.Name) &&
		(folder == "" || o.Folder == "" || folder == labelValue(o.Folder))
}

// ownership returns those of an object's labels that name its owner.
func ownership(labels map[string]string) map[string]string {
	return withLabels(nil, map[string]string{
		labelOwner: labels[labelOwner], labelFolder: labels[labelFolder], labelOrigin: labels[labelOrigin],
	})
}
