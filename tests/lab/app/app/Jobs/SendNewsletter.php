<?php

namespace App\Jobs;

class SendNewsletter extends SendReceipt
{
    public $tries = 0;

    // One job a second gets through.
    public function handle()
    {
        cache()->add('newsletter:'.time(), true, 5) ? parent::handle() : $this->release(1);
    }
}
