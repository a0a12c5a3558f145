package schedule

import (
	"context"

	"github.com/howdah-hcl/howdah/schema/release"
)

// ReadJobOwners returns the application of each coordinator and bundle job in the ledger, by job id.
// The address is empty for a bundle member that is kept outside the project.
func (s Reconciler) ReadJobOwners(ctx context.Context) (map[string]release.Address, error) {
	l, err := readLedger(ctx, s.Store)
	if err != nil {
		return nil, err
	}
	owners, bundleOwners := map[string]release.Address{}, map[string]release.Address{}
	for _, e := range l.Entries {
		for _, j := range e.Jobs {
			owners[j.ID] = e.Identity.Address
			// A coordinator that moved to another bundle keeps the closed jobs of the previous one.
			if j.Phase != phaseClosed {
				bundleOwners[j.Bundle] = e.Identity.Bundle
			}
		}
	}
	for _, b := range l.Bundles {
		if owner := bundleOwners[b.Token]; owner != "" {
			owners[b.ID] = owner
		}
	}
	delete(owners, "")
	return owners, nil
}

// ReadJobInstances returns the instance of each coordinator job in the ledger, by job id.
func (s Reconciler) ReadJobInstances(ctx context.Context) (map[string]release.Identity, error) {
	l, err := readLedger(ctx, s.Store)
	if err != nil {
		return nil, err
	}
	instances := map[string]release.Identity{}
	for _, e := range l.Entries {
		for _, j := range e.Jobs {
			instances[j.ID] = e.Identity
		}
	}
	return instances, nil
}

// ReadRenames returns the current address of each schedule that is not removed, by each of its previous addresses.
func (s Reconciler) ReadRenames(ctx context.Context) (map[release.Address]release.Address, error) {
	l, err := readLedger(ctx, s.Store)
	if err != nil {
		return nil, err
	}
	renames := map[release.Address]release.Address{}
	for _, e := range l.Entries {
		for _, previous := range e.PreviousIdentities {
			if !e.Removed && previous.Address != e.Identity.Address {
				renames[previous.Address] = e.Identity.Address
			}
		}
	}
	return renames, nil
}
