package emulator

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/dpflow/dpflow/sdk/emulator/internal/filter"
)

// place is a project and a region. Names spell it with "regions" or with
// "locations", and both reach the same objects.
type place struct{ project, region string }

// key names an object of a known kind.
type key struct {
	place
	id string
}

func (p place) parent() string { return "projects/" + p.project + "/regions/" + p.region }

func (p place) check() error {
	if p.project == "" || p.region == "" || strings.Contains(p.project+p.region, "/") {
		return status.Errorf(codes.InvalidArgument, "%q is not of the form projects/PROJECT/regions/REGION", p.parent())
	}
	return nil
}

func parsePlace(name string) (place, error) {
	parts := strings.Split(name, "/")
	if len(parts) != 4 || parts[0] != "projects" || parts[2] != "regions" && parts[2] != "locations" {
		return place{}, status.Errorf(codes.InvalidArgument, "%q is not of the form projects/PROJECT/regions/REGION", name)
	}
	at := place{parts[1], parts[3]}
	return at, at.check()
}

func parseKey(name, collection string) (key, error) {
	parts := strings.Split(name, "/")
	if len(parts) != 6 || parts[4] != collection {
		return key{}, status.Errorf(codes.InvalidArgument, "%q is not of the form projects/PROJECT/regions/REGION/%s/ID", name, collection)
	}
	at, err := parsePlace(strings.Join(parts[:4], "/"))
	return key{at, parts[5]}, err
}

// shelf holds the objects of one kind, in order of creation for each place.
type shelf[T any] struct {
	byKey   map[key]slot[T]
	byPlace map[place][]slot[T]
	// byLabel narrows a filtered list. It may hold items that have been removed,
	// or have lost the label, and is nil for a kind that is not indexed.
	byLabel map[label][]slot[T]
	serial  int
}

type label struct {
	place
	name, value string
}

type slot[T any] struct {
	id     string
	serial int
	item   T
}

func (s *shelf[T]) has(k key) bool {
	_, ok := s.byKey[k]
	return ok
}

func (s *shelf[T]) add(k key, item T) { s.restore(k, s.serial+1, item) }

// restore adds an item under a serial number above all that the shelf has.
func (s *shelf[T]) restore(k key, serial int, item T) {
	if s.byKey == nil {
		s.byKey, s.byPlace = map[key]slot[T]{}, map[place][]slot[T]{}
	}
	s.serial = serial
	s.byKey[k] = slot[T]{k.id, s.serial, item}
	s.byPlace[k.place] = append(s.byPlace[k.place], s.byKey[k])
}

func (s *shelf[T]) remove(k key) {
	if old, ok := s.byKey[k]; ok {
		i := position(s.byPlace[k.place], old.serial)
		s.byPlace[k.place] = slices.Delete(s.byPlace[k.place], i, i+1)
		delete(s.byKey, k)
	}
}

// index records the labels of an item that the shelf holds.
func (s *shelf[T]) index(k key, labels map[string]string) {
	if s.byLabel == nil {
		s.byLabel = map[label][]slot[T]{}
	}
	held := s.byKey[k]
	for name, value := range labels {
		l := label{k.place, name, value}
		if i := position(s.byLabel[l], held.serial); i == len(s.byLabel[l]) || s.byLabel[l][i].serial != held.serial {
			s.byLabel[l] = slices.Insert(s.byLabel[l], i, held)
		}
	}
}

func position[T any](slots []slot[T], serial int) int {
	i, _ := slices.BinarySearchFunc(slots, serial, func(held slot[T], serial int) int { return held.serial - serial })
	return i
}

func (s *shelf[T]) get(k key, collection string) (T, error) {
	held, ok := s.byKey[k]
	if !ok {
		return held.item, status.Errorf(codes.NotFound, "Not found: %s/%s/%s", k.parent(), collection, k.id)
	}
	return held.item, nil
}

// named finds an object by its full name.
func (s *shelf[T]) named(name, collection string) (item T, k key, err error) {
	if k, err = parseKey(name, collection); err == nil {
		item, err = s.get(k, collection)
	}
	return item, k, err
}

func alreadyExists(k key, collection string) error {
	return status.Errorf(codes.AlreadyExists, "Already exists: %s/%s/%s", k.parent(), collection, k.id)
}

// listing is one list request.
type listing[T any] struct {
	at      place
	request interface {
		GetPageSize() int32
		GetPageToken() string
	}
	// usual is the size of a page when the request gives none.
	usual       int
	newestFirst bool
	filter      string
	schema      filter.Schema[T]
	// only, when set, narrows the list beyond the filter.
	only func(T) bool
}

// page returns one page and the token of the next. A token is the serial
// number to go on from, so that no change in between repeats or hides an item.
func (s *shelf[T]) page(l listing[T], largest int) (items []T, next string, err error) {
	wanted, err := l.schema.Compile(l.filter)
	if err != nil {
		return nil, "", status.Error(codes.InvalidArgument, err.Error())
	}
	slots := s.byPlace[l.at]
	for name, value := range wanted.Requires {
		if fewer := s.byLabel[label{l.at, name, value}]; s.byLabel != nil && len(fewer) < len(slots) {
			slots = fewer
		}
	}
	if token := l.request.GetPageToken(); token != "" {
		serial, err := strconv.Atoi(token)
		switch {
		case err != nil:
			return nil, "", status.Errorf(codes.InvalidArgument, "%q is not a page token", token)
		case l.newestFirst:
			slots = slots[:position(slots, serial+1)]
		default:
			slots = slots[position(slots, serial):]
		}
	}
	size := min(cmp.Or(max(int(l.request.GetPageSize()), 0), l.usual), cmp.Or(max(largest, 0), 1000))
	order := slices.All(slots)
	if l.newestFirst {
		order = slices.Backward(slots)
	}
	for _, held := range order {
		if !wanted.Passes(held.item) || s.byKey[key{l.at, held.id}].serial != held.serial || l.only != nil && !l.only(held.item) {
			continue
		}
		if len(items) == size {
			return items, strconv.Itoa(held.serial), nil
		}
		items = append(items, held.item)
	}
	return items, "", nil
}
